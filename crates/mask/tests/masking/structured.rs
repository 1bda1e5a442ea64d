//! The credentials inside a secret, and the settings beside them.

use crate::*;

#[test]
fn the_password_in_a_url_is_masked_by_itself() {
    assert_eq!(mask(&["postgres://app:p%40ss-word@db/x"], "app p%40ss-word p@ss-word db"), "app [hush:A] [hush:A] db");
    assert_eq!(mask(&["redis://:a/b#c@d-9@cache:6379"], "a/b#c@d-9 6379"), "[hush:A] 6379");
    assert_eq!(mask(&["jdbc:mysql://db/x?user=u&password=plumfern&a=b"], "plumfern"), "[hush:A]");
    assert_eq!(
        mask(&["Server=db;Password=plumfern;", "host=db password=oak-leaf"], "plumfern oak-leaf"),
        "[hush:A] [hush:B]"
    );
    assert_eq!(
        mask(&["https://0123456789abcdefghij@host/1", "ssh://git@host"], "0123456789abcdefghij git"),
        "[hush:A] git"
    );
    assert_eq!(mask(&["https://example.com:8443/x"], "port 8443"), "port 8443");
}

/// With `secret` stored, each of `credentials` alone is one mask, and `settings` passes unchanged.
#[track_caller]
fn check(secret: &str, credentials: &[&str], settings: &str) {
    for credential in credentials {
        assert_eq!(mask(&[secret], &format!("<{credential}>")), "<[hush:A]>", "{credential} in {secret}");
    }
    assert_eq!(mask(&[secret], settings), settings);
}

#[test]
fn a_password_is_found_in_code_markup_tables_and_commands() {
    for secret in [
        "<a>\n<user>deployer</user><password><![CDATA[Summer2024!]]></password>\n</a>",
        "<a>\n<!-- password: Summer2024!\n-->\n</a>",
        "<?php return ['user' => 'deployer', 'password' => 'Summer2024!'];",
        "<?php\n$user = 'deployer';\n$password = 'Summer2024!';\n",
        "<?php\ndefine('DB_USER', 'deployer');\ndefine('DB_PASSWORD', 'Summer2024!');\n",
        "<?php return [\n  'user' => 'deployer',\n  'password' => 'Summer2024!',\n];",
        "{\n\"login\":\"deployer\",\n\"password\":\"Summer2024!\"\n}",
        "user => deployer\npassword => 'Summer2024!'",
        "password =\"Summer2024!\"",
        "user := deployer\npassword := \"Summer2024!\"",
        "curl -u deployer:Summer2024! https://db.example.com",
        "User name,Password\r\ndeployer,Summer2024!\r\n",
        "<a>\n<!-- password: Summer2024! -->\n<!-- deployer -->\n</a>",
        "first line\n<!-- prod --> Summer2024!",
        "CREATE USER deployer WITH PASSWORD 'Summer2024!';",
        "neo4j/Summer2024!",
        "jdbc:oracle:thin:deployer/Summer2024!@db.example.com:1521/orcl",
        "-udeployer -pSummer2024!",
        "\u{feff}User name,Password,Link\r\ndeployer,Summer2024!,https://db.example.com\r\n",
        "name;user;password\ndb;deployer;Summer2024!",
        "key,value\nuser,deployer\npassword,Summer2024!",
        "[db.example.com]:587 deployer@example.com:Summer2024!",
        "[db.example.com]:587    deployer@example.com:Summer2024!",
        "[db.example.com]:587\tdeployer@example.com:Summer2024!",
        "# relay\n[db.example.com]:587 deployer@example.com:Summer2024!\n",
        "[a.example.com]:587 ann:oak-leaf\n[db.example.com]:587 deployer:Summer2024!\n",
        "<passwords>\n<item key=\"reporting_db\">Summer2024!</item>\n</passwords>",
        "tokens:\n  deployer: Summer2024!\n  daily: 100000",
        "db.example.com:8080:deployer:Summer2024!",
        "set -x DB_PASSWORD Summer2024!",
        "redis://Summer2024!@db.example.com",
        "user: ${DB_USER:deployer}\npassword: ${DB_PASSWORD:Summer2024!}",
        "USER=${DB_USER:-deployer}\nPASSWORD=${DB_PASSWORD:-${OTHER:-Summer2024!}}",
        "user: deployer\npassword: ${env:DB_PASSWORD:-Summer2024!}",
        "USER = b'deployer'\nSECRET_KEY = b\"Summer2024!\"",
        "user: `deployer`,\npassword: `Summer2024!`,\n",
        "masteruser deployer\nmasterauth Summer2024!",
        "port 6379\nuser deployer on >Summer2024! ~* +@all",
    ] {
        check(secret, &["Summer2024!"], "deployer return [ CREATE USER define neo4j db.example.com");
    }
    for separator in [",", "\t"] {
        let table = "User name,Other,Region\ndeployer,Zq81-kkP0w,us-east-1".replace(',', separator);
        check(&table, &["Zq81-kkP0w"], "deployer us-east-1");
    }
    check("# Cluster token, rotated monthly\nkind: Config\ntoken: plumfern", &["plumfern"], "kind: Config");
    check("key,value\nregion,north\ntimeout,30", &[], "region timeout");
    let utf16: Vec<_> = "\u{feff}{\"password\":\"Summer2024!\"}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(in_chunks(&[utf16], b"<Summer2024!>", &[5], false), b"<[hush:A]>");
}

#[test]
fn a_field_is_known_by_the_name_that_another_gives_it() {
    for secret in [
        r#"[{"name":"DB_PASSWORD","tags":[],"sticky":false,"value":"plum-fern"},{"value":"warehouse"}]"#,
        r#"[{"name":"DB_PASSWORD"},{"value":"warehouse"},{"label":"password","value":"plum-fern"}]"#,
        r#"[{"ParameterKey":"DB_PASSWORD","ParameterValue":"plum-fern"}]"#,
        r#"{"args":["--password","plum-fern","--no-auth","warehouse"]}"#,
        r#"{"key":"DB_PASSWORD","label":"Primary database","value":"plum-fern"}"#,
        r#"{"name":"warehouse","password":{"value":"plum-fern"}}"#,
        "name: shop-server\ndatabase:\n  password:\n    value: plum-fern",
        "metadata:\n  name: app-secrets\n  token: plum-fern\nspec:\n  value: warehouse",
        "[stripe]\nkey = plum-fern\n[db]\nstring = warehouse",
        "<a>\n<password name=\"db\">plum-fern</password>\n</a>",
        "<a>\n<api key=\"plum-fern\">warehouse</api>\n</a>",
        "<a>\n<entry key=\"DB_PASSWORD\">plum-fern</entry>\n</a>",
        "<props>\n<prop key=\"DB_PASSWORD\">plum-fern</prop>\n</props>",
        "<property>\n<name>DB_PASSWORD</name>\n<value>plum-fern</value>\n</property>",
        "<dict>\n<key>DB_PASSWORD</key><string>plum-fern</string><key>Host</key><string>warehouse</string></dict>",
        r#"<a><property name="DB_PASSWORD">plum-fern</property><id>warehouse</id></a>"#,
    ] {
        check(secret, &["plum-fern"], "DB_PASSWORD warehouse");
    }
}

#[test]
fn a_heading_names_the_fields_of_its_section() {
    let file = "title = \"warehouse\"\n[passwords]\nann = \"Blue-Bells\"\n[[api_keys]]\r\nweather = rainy-day\n[shop]\ntheme = orchard";
    check(file, &["Blue-Bells", "rainy-day"], "warehouse passwords api_keys weather orchard");
    check("[Zq81kkP0wm3xT7vB]\ntheme = orchard", &["Zq81kkP0wm3xT7vB"], "orchard");
    check(
        "[secrets] # old token: plum-fern\n# TODO: rotate\n# ann = Blue-Bells",
        &["plum-fern", "Blue-Bells"],
        "rotate",
    );
    check("[[api_keys]]\nkey = 'plum-fern'\nstatus = 'active'", &["plum-fern"], "active");
    check("passwords:\n  [plum-fern]\ntheme: orchard", &["plum-fern"], "orchard");
}

#[test]
fn the_options_beside_a_credential_are_left_alone() {
    for secret in [
        r#"{"credentials":{"sslmode":"require","password":"plum-fern","backup":"Blue-Bells"},"keys":{"a":"oak-leaf"}}"#,
        "auth:\n  sslmode: require\n  password: plum-fern\n  backup: Blue-Bells\nkeys:\n  a: oak-leaf",
        "secrets:\n  api_key: plum-fern\n  app: oak-leaf\n  broker: Blue-Bells",
        "[secrets] # of all apps\napi_key = plum-fern\napp = oak-leaf\nb = Blue-Bells\n[branch \"main\"]\nsslmode = require",
    ] {
        check(secret, &["plum-fern", "Blue-Bells", "oak-leaf"], "require");
    }
    for (secret, settings) in [
        (r#"{"credHelpers":{"gcr.io":"gcloud"},"credsStore":"secretservice"}"#, "gcloud secretservice"),
        ("[profile shop]\nsso_session = acme\ncredential_source = Environment", "acme Environment"),
        ("token: plum-fern\npassword: ${env:DB_PASSWORD}", "DB_PASSWORD"),
        ("token: ${localEnv:GITHUB_TOKEN}\npassword: ${oc.env:DB_PASSWORD}", "GITHUB_TOKEN DB_PASSWORD"),
        (
            "[profile prod-secrets]\noutput = yaml-stream\n[auth.passwordless]\nby = magic-link",
            "yaml-stream magic-link",
        ),
        ("auth:\n  token_header_field: Authorization\n  token_lifetime_millis: 900000", "Authorization 900000"),
        ("DEBUG=app:server\nWSGI_APP=config.wsgi:application", "server application"),
        ("[session]\nsamesite = strict\n[profile secrets-admin]\noutput = yaml-stream", "strict yaml-stream"),
        ("auth:\n  password: plum-fern\n  ca: /etc/ssl/ca.pem", "/etc/ssl/ca.pem"),
        ("jwt:\n  secret: plum-fern\n  realm: ${REALM:employees}", "employees"),
        ("storePassword=plum-fern\nkeyAlias=upload", "upload"),
        (
            r#"{"cert_url":"https://example.com/robot/v1/x509/deployer%40acme-prod-382910.example.com"}"#,
            "acme-prod-382910",
        ),
    ] {
        check(secret, &[], settings);
    }
}

#[test]
fn a_password_of_plain_words_is_not_taken_for_an_option() {
    for secret in [
        "password:\n  inline: sunshine\n  existingSecret: \"\"",
        r#"{"password":{"value":"sunshine","salt":"a81Kq0zP"}}"#,
        r#"{"credentials":[{"type":"password","data":"sunshine"},{"type":"otp","secret":"a81Kq0zP"}]}"#,
        "secrets_prod:\n  api_key: a81Kq0zP\n  grafana: sunshine",
        "secretEnv:\n  api_key: a81Kq0zP\n  grafana: sunshine",
        "passwords:\n  app: sunshine",
        "app:sunshine",
        "[passwords]\n# bob = sunshine",
        "user: ann\npassword: ${DB_PASSWORD_ENV:sunshine}",
    ] {
        check(secret, &["sunshine"], "inline grafana");
    }
}

#[test]
fn a_comment_leaves_the_fields_around_it_as_they_were() {
    for comment in
        ["[rotate yearly]", "{{ old }}", "valueFrom:\n  #   secretKeyRef:\n  #     name: db", "value: oak-leaf"]
    {
        check(&format!("- name: DB_PASSWORD\n  # {comment}\n  value: plum-fern"), &["plum-fern"], "DB_PASSWORD");
    }
    check("- name: DB_PASSWORD\n  # value: oak-leaf\n  value: plum-fern", &["oak-leaf"], "");
    check("passwords = {\n  # }\n  shop = \"plum-fern\"\n}", &["plum-fern"], "");
}

#[test]
fn the_names_in_a_list_of_keys_and_values_are_left_alone() {
    for secret in [
        r#"[{"key":"password","value":"plum-fern"},{"key":"port","value":"8080"},{"key":"Content-Type","value":"text/css"}]"#,
        "<a>\n<add key=\"password\" value=\"plum-fern\"/>\n<add key=\"port\" value=\"8080\"/>\n</a>",
        "<dict>\n<key>Content-Type</key><string>text/css</string><key>password</key><string>plum-fern</string></dict>",
    ] {
        check(secret, &["plum-fern"], "port 443; Content-Type: text/css");
    }
    check("secrets:\n  - name: DATABASE_URL\n    value: postgres://app:plum-fern@db", &["plum-fern"], "DATABASE_URL");
    check("password: plum-fern\nseed:\n  dataset: customers", &["plum-fern"], "customers");
    check(r#"[{"key":"Zq81kkP0wm3xT7vB","value":"tenant"}]"#, &["Zq81kkP0wm3xT7vB"], "tenant");
    check(r#"{"auths":{"eu":{"password":"plum-fern"}},"credsStore":"desktop"}"#, &["plum-fern"], "desktop-linux");
    check(r#"{"args":["--tls-key","certs/tls.key"]}"#, &[], "certs/tls.key");
}

#[test]
fn a_line_with_no_name_is_sorted_by_its_looks() {
    check(
        "port 6379\nappendonly yes\nrequirepass plumfern\nelm 4829",
        &["plumfern", "elm 4829"],
        "port 6379 appendonly yes",
    );
    check("requirepass P@ss:w0rd\nrsync build ann@example.com:public_html", &["P@ss:w0rd"], "public_html");
    check("set -eu\n./clone.sh git@example.com:acme/storefront.git", &[], "acme/storefront.git");
    check("redis://appuser:@cache", &[], "appuser");
    check("ann,Zq81kkP0wm3xT7vB,https://example.com/", &["Zq81kkP0wm3xT7vB"], "ann https://example.com/");
}

#[test]
fn a_password_that_is_its_own_user_or_database_is_left_alone() {
    check("postgres://photos:photos@localhost/shop", &[], "photos");
    check("postgres://app:photos@localhost/photos", &[], "photos");
}

const KEY_LINES: [&str; 2] = ["MHcCAQEEIZq81kkP0wm3xT7vB2nYd9HcL4rFs6JgX5aQe+Uo8/WiNb3MtRy0KpVd", "x7Gh2LmQ9z=="];
const CERTIFICATE: &str =
    "-----BEGIN CERTIFICATE-----\nMIIBkTCB+wIJAKHhQ2x9Wv4TzR5uMA0GCSqG\n-----END CERTIFICATE-----\n";

fn key() -> String {
    format!("-----BEGIN EC PRIVATE KEY-----\n{}\n-----END EC PRIVATE KEY-----\n", KEY_LINES.join("\n"))
}

#[test]
fn a_value_of_several_lines_is_one_mask_with_either_line_end() {
    for written in [key(), key().replace('\n', "\r\n"), key().replace('\n', r"\n")] {
        let written = written.trim_end().trim_end_matches(r"\n");
        assert_eq!(mask(&[&key()], &format!("<{written}>")), "<[hush:A]>");
    }
}

#[test]
fn each_line_of_a_key_or_a_list_is_masked_and_a_certificate_is_not() {
    let markers = "-----BEGIN EC PRIVATE KEY----- -----END EC PRIVATE KEY-----\n";
    check(&(key() + CERTIFICATE), &KEY_LINES, &format!("{markers}{CERTIFICATE}"));
    check(&key().replace('\n', r"\n"), &KEY_LINES, markers);
    check(
        "# Recovery codes, to keep safe\nplum-fern\noak-leaf\nab",
        &["plum-fern", "oak-leaf"],
        "ab # Recovery codes, to keep safe",
    );
}

#[test]
fn json_is_sorted_field_by_field() {
    check(r#"{"user":"svc","password":"Zq81-kkP0-wm3x"}"#, &["Zq81-kkP0-wm3x"], r#""user":"svc","password""#);
    let account = serde_json::json!({
        "type": "service_account",
        "project_id": "shop-401214",
        "private_key": key(),
        "client_email": "deploy@shop.iam.example.com",
        "token_uri": "https://oauth2.example.com/token",
        "pin": 4829,
        "passwords": ["plum\"fern\\n", "oak-leaf"],
        "secrets": {"shop": "elm-bark", "host": "db.internal"},
        "nested": r#"{"apiKey":"ash \"twig\""}"#,
        "Zq81kkP0wm3x": "tenant",
    });
    let credentials = [KEY_LINES[0], "4829", "plum\"fern\\n", "oak-leaf", "elm-bark", "ash \"twig\"", "Zq81kkP0wm3x"];
    let settings = r#""type": "service_account", shop-401214 deploy@shop.iam.example.com db.internal tenant
        https://oauth2.example.com/token private_key"#;
    check(&account.to_string(), &credentials, settings);
    check(&format!("{account:#}"), &credentials, settings);
}

#[test]
fn a_kubeconfig_is_sorted_through_its_base64() {
    let [authority, client_key] = [CERTIFICATE, &key()].map(|pem| BASE64_STANDARD.encode(pem));
    let config = format!(
        "apiVersion: v1\nkind: Config\ncurrent-context: shop-prod\nclusters:\n- cluster:\n    server: https://k8s.example.com:6443\n    \
        certificate-authority-data: {authority}\n  name: shop-prod\nusers:\n- name: deployer\n  user:\n    token: plumfern # old\n    \
        client-key-data: {client_key}\n    password: 'it''s oak'\n    env:\n    - name: API_TOKEN\n      value: elm-bark\n    \
        passphrase: |\n      ash twig\n"
    );
    let credentials = ["plumfern", &client_key, &client_key[60..90], KEY_LINES[0], "it's oak", "elm-bark", "ash twig"];
    let other_certificate = BASE64_STANDARD.encode(CERTIFICATE.replace("Wv4T", "else"));
    let settings = format!(
        "kind: ConfigMap\napiVersion: v1\nkind: Config\nshop-prod deployer https://k8s.example.com:6443 API_TOKEN {other_certificate}"
    );
    check(&config, &credentials, &settings);
    check(&wrapped(&BASE64_STANDARD.encode(&config), 76, "\n"), &credentials, &settings);
}

#[test]
fn configuration_files_are_sorted_field_by_field() {
    for (file, credential) in [
        ("[production]\r\nregion = eu-west-1\r\naws_secret_access_key = plum/fern+73\r\n", "plum/fern+73"),
        ("[production]\nregion = 'eu-west-1'\ntoken = \"\"\"plum\"fern\"\"\"", "plum\"fern"),
        ("export REGION=eu-west-1\nexport DB_PASSWORD=plum #fern;a=b\n", "plum #fern;a=b"),
        ("REGION=eu-west-1\nDB_PASSWORD=[plum\"fern\n", "[plum\"fern"),
        ("REGION=eu-west-1\n# TOKEN=plumfern\n", "plumfern"),
        ("REGION=eu-west-1\nURL=amqp://production:plum%2Ffern@mq\n", "plum/fern"),
        ("machine eu-west-1 login production password plum=fern", "plum=fern"),
        ("machine eu-west-1\n  login production\n  password \"plum fern\"\n", "plum fern"),
        ("//eu-west-1/:_authToken=plumfern\nscope=production\n", "plumfern"),
        ("eu-west-1:5432:shop:production:plumfern\n", "plumfern"),
        ("eu-west-1:5432:shop:production:plum fern oak\n", "plum fern oak"),
        ("<server>\n<id>eu-west-1</id><password>plum&amp;fern</password></server>", "plum&fern"),
        (r#"<add region="eu-west-1" password="plumfern"/>"#, "plumfern"),
        ("region: eu-west-1\npassword: &shared plumfern\n", "plumfern"),
        ("region: eu-west-1\npassword: aHVudGVy\n", "hunter"),
        ("region: eu-west-1\nurl: postgres://production:plum,fern@eu-west-1/shop", "plum,fern"),
        ("postgres://production:7391/fern@eu-west-1/shop", "7391/fern"),
        ("https://eu-west-1:8443/?token=plumfern&to=a@b.c,https://other", "plumfern"),
        ("{region: eu-west-1, password: plumfern}", "plumfern"),
        ("Data Source=eu-west-1;User Id=production;Pwd={plum;fern};", "plum;fern"),
        ("Endpoint=sb://eu-west-1/;SharedAccessKey=plumfern==;Name=production", "plumfern=="),
        ("jdbc:sqlserver://eu-west-1:1433;user=production;password=plumfern", "plumfern"),
        ("https://eu-west-1/production?sig=plum%2Bfern&region=eu-west-1", "plum+fern"),
        ("https://eu-west-1/production/Zq81kkP0wm3x", "Zq81kkP0wm3x"),
        ("production:plumfern@tcp(eu-west-1)/shop", "plumfern"),
        (r#"{"auths":{"eu-west-1":{"auth":"cHJvZHVjdGlvbjpwbHVtZmVybg=="}}}"#, "plumfern"),
        ("Basic cHJvZHVjdGlvbjpwbHVtZmVybg==", "plumfern"),
        ("--region eu-west-1 --password plumfern", "plumfern"),
    ] {
        let file = file.replace("production", "warehouse");
        check(&file, &[credential], "[warehouse] eu-west-1 region shop");
    }
}

#[test]
fn urls_nested_without_end_are_each_read_once() {
    let secret = "https://example.com/?next=".repeat(500) + "https://app:plumfern@example.com";
    assert_eq!(in_chunks(&[secret], b"<plumfern>", &[usize::MAX], false), b"<[hush:A]>");
}

#[test]
fn a_stock_password_inside_a_secret_is_not_masked_alone() {
    let url = "postgres://postgres:postgres@db/shop";
    check(url, &[url], "postgres is ready");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_password_in_json_is_masked_alone_and_encoded(password in "[!-~][ -~ö]{6,30}[!-~]", depth in 0..3usize) {
        let json = serde_json::json!({"user": "warehouse", "password": password}).to_string();
        let secret = (0..depth).fold(json, |json, _| serde_json::json!({"config": json}).to_string());
        check(&secret, &[&password, &BASE64_STANDARD.encode(&password)], "user warehouse");
    }

    #[test]
    fn any_jumble_of_formats_is_masked_whole(
        secret in r#"x([\[\]{}<>/:;=,&#'"\\|@? \n-]|password|name|value|machine |://|-----BEGIN CERTIFICATE-----|Zq81){8,40}x"#,
    ) {
        prop_assert_eq!(in_chunks(&[&secret], secret.as_bytes(), &[usize::MAX], false), b"[hush:A]");
    }
}
