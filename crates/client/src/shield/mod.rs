//! Running a command that uses keys which it never holds.
//!
//! ```text
//! command ── requests with stand-ins ── proxy ──── overseer ── the keeper's gate
//!    └── hush inside ── errands ─────── hatch ── session ─┘
//! ```

mod browser;
mod hatch;
mod inside;
mod overseer;
mod provisions;
mod session;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use hush_base::journal::Event;
use hush_base::{Cancel, CancelOnDrop, Context, Error, Home, Result};
use hush_keeper::{Agent, Caller, Output, Run, Shield, Treatment, names};
use hush_prompt::Screen;
use hush_run::{Confinement, Launch, Walls};

use self::browser::Browser;
pub use self::browser::{Browse, is_started_as_browser};
use self::hatch::Hatch;
pub(crate) use self::hatch::send_errand;
pub use self::inside::Supply;
pub(crate) use self::inside::job_inside;
use self::overseer::Overseer;
use self::provisions::{Provisions, plain};
pub use self::session::Session;
use crate::run::{self, Failure, Outcome, RunRequest, Signals};
use crate::running::{self, Announcement, Running};

/// How often the shield looks whether `hush lock` has been run.
const TICK: Duration = Duration::from_millis(100);
/// How many of those pass between two lines in the journal about the requests that asked nobody.
const TICKS_PER_COUNT: u64 = 6000;

#[derive(Default)]
pub struct ShieldOptions {
    /// Unbound secrets to hand over.
    pub pass: Vec<String>,
    pub unconfined: bool,
    /// Sockets and folders to leave within a confined command's reach.
    pub keep: Vec<PathBuf>,
    pub agent: Option<Agent>,
}

/// Runs a command on this process's terminal and streams, behind a proxy and confined, once its sets' rules are met.
pub fn shield(
    context: &Context,
    request: &RunRequest,
    options: &ShieldOptions,
    masked: bool,
    signals: Signals,
) -> Result<Outcome, Failure> {
    if context.home.is_shielded() {
        return run::run(context, request, masked, signals);
    }
    let (run, launch) = run::plan(context, request, if masked { Output::Masked } else { Output::Unmasked })?;
    around(context, run, launch, options, |launch| run::stand_in_for(launch, &context.cancel, signals))
}

/// Keeps a shield up for as long as `carry_out` runs the command.
pub(crate) fn around<T>(
    context: &Context,
    run: Run,
    launch: Launch,
    options: &ShieldOptions,
    carry_out: impl FnOnce(Launch) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let (caller, running) = (Caller::of(context)?, Running::new(&run, &launch.dir, true));
    let neighbours = running::list(&context.home).into_iter().filter(|it| !it.shielded && it.is_near(&launch.dir));
    let neighbours = neighbours.map(|it| format!("{} (process {})", it.program, it.pid)).collect();
    // Before there are keys, so that no `hush lock` can miss them.
    let announcement = running.announce(&context.home)?;
    let folder = hush_run::private_folder().map_err(hush_run::Error::File)?;
    // Certificates and modules, which hold no secret. An agent's own sandbox hides /dev/shm, where `folder` may be.
    let aids = tempfile::TempDir::with_prefix("shield-").map_err(hush_run::Error::File)?;

    let (mut screen, output, sets) = (Screen::desktop(), run.output, run.sets.clone());
    let browser = screen.as_ref().filter(|_| output != Output::Captured).and_then(|_| Browser::find(&launch.dir));
    let programs = screen.iter_mut().flat_map(Screen::keep_clean).chain(browser.as_ref().map(Browser::program));
    let walls = walls(context, options, &launch.dir, folder.path(), programs.chain([aids.path().into()]))?;
    let confinement = (!options.unconfined).then(|| confine(context, &walls)).flatten();
    let browser = browser.filter(|_| confinement.is_some());
    let asked = Shield {
        run,
        pass: options.pass.clone(),
        is_confined: confinement.is_some(),
        kept: walls.kept.into_iter().map(Into::into).collect(),
        gaps: confinement.iter().flat_map(|it| it.gaps()).collect(),
        neighbours,
        agent: options.agent.clone(),
    };
    let provided = hush_keeper::call(context, &caller, asked.clone())?;
    context.ui.approval_ended();
    let from_sets = provided.iter().filter(|it| it.treatment == Treatment::Plain && !asked.run.sets_itself(&it.name));
    run::settings::note_shadowed(&*context.ui, from_sets.map(|it| (&*it.name, &it.value[..])));
    let provisions = Provisions::new(provided, output != Output::Unmasked);
    provisions.tell(&*context.ui, output == Output::Captured);

    let overseer = Overseer::new(context, caller, screen, running.program, options.agent.as_ref());
    let (path, has_browser) = (provisions.settings_among(&["PATH"]).pop().map(|(_, path)| path), browser.is_some());
    let (hatch, session) = (Hatch::open()?, Session::start(overseer, sets, provisions, browser, aids.path())?);
    let home = std::path::absolute(context.home.dir()).unwrap_or_default();
    let mut own = vec![hatch.variable(), plain(Home::SHIELDED, home)];
    if has_browser {
        own.extend(Browser::lead_here(aids.path(), &path.or_else(|| env::var_os("PATH")).unwrap_or_default())?);
    }
    let (mut variables, unset) = session.environment();
    variables.retain(|variable| own.iter().all(|it| it.name != variable.name));
    variables.extend(own);
    let launch = Launch { variables, unset, confinement: confinement.clone(), ..launch };
    thread::scope(|scope| {
        let (ended, session, hatch) = (CancelOnDrop::default(), &session, &hatch);
        let (attending, serving) = (ended.0.clone(), ended.0.clone());
        scope.spawn(move || attend(context, session, announcement, &attending));
        scope.spawn(move || hatch.serve(context, session, &serving));
        carry_out(launch)
    })
}

/// The command must not change what the shield goes on to run or trust outside: hush itself, the certificates that
/// vouch for a key's hosts, and the paths in `more`.
fn walls(
    context: &Context,
    options: &ShieldOptions,
    dir: &Path,
    folder: &Path,
    more: impl Iterator<Item = PathBuf>,
) -> Result<Walls> {
    let homes = [Some(context.home.clone()), Home::usual()].into_iter().flatten();
    let hush = env::current_exe().into_iter().chain(hush_run::locate("hush".as_ref(), dir));
    let hush = hush.flat_map(|program| [program.with_file_name("hush"), program.with_file_name("hush-mcp"), program]);
    let folders_of_roots = env::var_os("SSL_CERT_DIR").unwrap_or_default();
    let roots = env::var_os("SSL_CERT_FILE").map(PathBuf::from).into_iter().chain(env::split_paths(&folders_of_roots));
    let keep =
        |path: &PathBuf| path.canonicalize().map_err(|cause| Error::file("keep", path, cause).hint("check that path"));
    Ok(Walls {
        hidden: homes.map(|home| home.dir().into()).collect(),
        read_only: hush.chain(roots).chain(more).collect(),
        kept: options.keep.iter().map(keep).collect::<Result<_>>()?,
        dir: dir.into(),
        folder: folder.into(),
    })
}

fn confine(context: &Context, walls: &Walls) -> Option<Arc<Confinement>> {
    let explain = |cause: &_| context.ui.note(&format!("cannot confine the command: {cause}; see docs/shield.md"));
    Confinement::new(walls).inspect_err(explain).ok().map(Arc::new)
}

/// Keeps the journal's counts, until the command has `ended` or `hush lock` takes the keys.
fn attend(context: &Context, session: &Session, announcement: Announcement, ended: &Cancel) {
    let record_counts = || {
        let counts = session.proxy.take_counts();
        if !counts.is_empty() {
            let counts = names(counts.iter().map(|(key, count)| format!("{count} with {key}")));
            context.record(Event::Ran, format!("requests that the shield passed unasked: {counts}"));
        }
    };
    for tick in 1.. {
        if announcement.is_withdrawn() || ended.sleep(TICK).is_err() {
            break;
        } else if tick % TICKS_PER_COUNT == 0 {
            record_counts();
        }
    }
    // Before anything is written, which can block.
    session.disarm();
    if announcement.is_withdrawn() {
        context.ui.note("`hush lock` has taken this shield's keys; start it again to use them");
    }
    record_counts();
}
