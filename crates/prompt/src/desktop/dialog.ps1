$ErrorActionPreference = 'Stop'
Add-Type -AssemblyName System.Windows.Forms
[Windows.Forms.Application]::EnableVisualStyles()

$form = [Windows.Forms.Form]@{
    Text = $env:HUSH_DIALOG_TITLE; TopMost = $true; StartPosition = 'CenterScreen'; FormBorderStyle = 'FixedDialog'
    MinimizeBox = $false; MaximizeBox = $false; AutoSize = $true; AutoSizeMode = 'GrowAndShrink'
}
$column = [Windows.Forms.FlowLayoutPanel]@{ FlowDirection = 'TopDown'; AutoSize = $true; WrapContents = $false }
$column.Padding = [Windows.Forms.Padding]::new(16)
$label = [Windows.Forms.Label]@{ Text = $env:HUSH_DIALOG_TEXT; AutoSize = $true; UseMnemonic = $false }
$label.Margin = [Windows.Forms.Padding]::new(3, 3, 3, 16)
$entry = [Windows.Forms.TextBox]@{ UseSystemPasswordChar = $true; Width = 320 }
$row = [Windows.Forms.FlowLayoutPanel]@{ AutoSize = $true; WrapContents = $false }

$close = [Windows.Forms.Button]@{ Text = $env:HUSH_DIALOG_CLOSE; AutoSize = $true; DialogResult = 'Cancel' }
$row.Controls.Add($close)
foreach ($text in ($env:HUSH_DIALOG_BUTTONS -split '\|' | Where-Object { $_ })) {
    $button = [Windows.Forms.Button]@{ Text = $text; AutoSize = $true; DialogResult = 'OK' }
    $button.Add_Click({ $form.Tag = $this.Text })
    $row.Controls.Add($button)
}

$asksPassphrase = $env:HUSH_DIALOG_KIND -eq 'passphrase'
$column.Controls.Add($label)
if ($asksPassphrase) { $column.Controls.Add($entry) }
$column.Controls.Add($row)
$form.Controls.Add($column)
$form.CancelButton = $close
$form.AcceptButton = if ($asksPassphrase) { $button } else { $close }
$form.ActiveControl = if ($asksPassphrase) { $entry } else { $close }

$timer = [Windows.Forms.Timer]@{ Interval = 1000 * [int]$env:HUSH_DIALOG_SECONDS }
$timer.Add_Tick({ $form.Close() })
$timer.Start()

if ($form.ShowDialog() -eq 'OK') {
    $answer = if ($asksPassphrase) { $entry.Text } else { $form.Tag }
    $bytes = [Text.Encoding]::UTF8.GetBytes($answer)
    [Console]::OpenStandardOutput().Write($bytes, 0, $bytes.Length)
}
