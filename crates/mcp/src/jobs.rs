//! Calls that outlast a host's patience.
//!
//! Each tool call is a job on its own thread. A call waits for its job a little while, then returns
//! a handle; the job stays here until its result has been returned to someone.

use std::mem::discriminant;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hush_client::{Cancel, Context, Error, Home, Kind, Result};
use rmcp::model::RequestId;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, sleep_until};
use zeroize::Zeroizing;

use crate::McpError;
use crate::ui::{Progress, Reporter, abridged};

/// The least patient host gives up after 20 s.
const PATIENCE: Duration = Duration::from_secs(12);
/// An approval's code goes to the transcript soon, so that the person can compare it with the dialog's.
const BEFORE_CODE: Duration = Duration::from_secs(3);
/// For how long a result that nobody fetched answers a repeated call. Later, a repeat means "again".
const FRESH: Duration = Duration::from_secs(120);
/// Of each kind, so that unanswered asks leave room for runs.
pub const MAX_JOBS: usize = 64;

pub type Reply = Zeroizing<String>;
type Work = Box<dyn FnOnce(&Context, &Reporter) -> Result<Reply> + Send>;

pub struct Task {
    repeat: Repeat,
    label: Option<String>,
    folder: Option<PathBuf>,
    work: Work,
}

impl Task {
    pub fn new(repeat: Repeat, work: impl FnOnce(&Context, &Reporter) -> Result<Reply> + Send + 'static) -> Self {
        Self { repeat, label: None, folder: None, work: Box::new(work) }
    }

    /// Has it work in this folder, if given, and not in the server's own.
    pub fn in_folder(self, folder: Option<PathBuf>) -> Self {
        Self { folder, ..self }
    }

    /// Has its job listed as this.
    pub fn listed_as(self, label: &str) -> Self {
        Self { label: Some(hush_prompt::inert(&abridged(label, 100))), ..self }
    }
}

/// What a second call with the same arguments means while the first is unfinished.
#[derive(Clone, PartialEq, Eq)]
pub enum Repeat {
    /// Something new, such as another link.
    Anew,
    /// The same command. A cancel stops it, and the next call asks afresh.
    Joins(String),
    /// The same question to a person. A cancel only stops the waiting.
    Outlasts(String),
    /// The same link. Only one caller gets its secret, and a caller that gave up has not lost it.
    Rescues(Zeroizing<String>),
}

pub struct Jobs {
    home: Home,
    all: Mutex<Vec<Arc<Job>>>,
    host_gone: Cancel,
}

pub struct Job {
    handle: String,
    label: Option<String>,
    repeat: Repeat,
    cancel: Cancel,
    progress: watch::Receiver<Progress>,
    callers: Mutex<Callers>,
}

#[derive(Default)]
struct Callers {
    waiting: Vec<RequestId>,
    /// The last call to be told "pending". Its cancel may have crossed that reply.
    told_pending: Option<RequestId>,
    code_told: Option<String>,
}

impl Jobs {
    pub fn new(home: Home) -> Self {
        Self { home, all: Mutex::default(), host_gone: Cancel::default() }
    }

    /// Starts `task` for `caller`, or joins the job that is doing it already.
    pub fn start(&self, task: Task, caller: &RequestId) -> Result<Arc<Job>> {
        let mut all = lock(&self.all);
        let earlier = all.iter().rev().find(|job| job.is_repeated_by(&task.repeat)).cloned();
        if let Some(job) = earlier.as_ref().filter(|job| job.cancel.check().is_ok()) {
            return Ok(job.joined_by(caller));
        }
        all.retain(|job| earlier.as_ref().is_none_or(|earlier| !Arc::ptr_eq(job, earlier)));
        let is_of_this_kind = |job: &Arc<Job>| discriminant(&job.repeat) == discriminant(&task.repeat);
        if all.iter().filter(|job| is_of_this_kind(job)).count() >= MAX_JOBS {
            match all.iter().position(|job| is_of_this_kind(job) && job.can_be_forgotten()) {
                Some(oldest) => _ = all.remove(oldest),
                // These wait for nobody, and `hush_list` shows the way out.
                None if task.repeat == Repeat::Anew => {}
                None => return Err(McpError::TooManyJobs.into()),
            }
        }
        let job = self.spawn(task, earlier);
        all.push(job.clone());
        Ok(job.joined_by(caller))
    }

    pub fn resume(&self, handle: &str, caller: &RequestId) -> Option<Arc<Job>> {
        lock(&self.all).iter().find(|job| job.handle == handle).map(|job| job.joined_by(caller))
    }

    /// The job's result, or a reply that says what it waits for. `at_once` returns a link to pass on without delay.
    pub async fn wait(&self, job: &Arc<Job>, caller: &RequestId, at_once: bool) -> Result<Reply> {
        let deadline = Instant::now() + PATIENCE;
        let mut progress = job.progress.clone();
        let mut approval = job.progress.clone();
        let code_told = lock(&job.callers).code_told.clone();
        tokio::select! {
            _ = progress.wait_for(|now| now.finished.is_some() || at_once && now.announcement.is_some()) => {}
            () = async {
                let is_news = |now: &Progress| now.approval.is_some() && now.approval != code_told;
                while approval.wait_for(is_news).await.is_ok() {
                    sleep(BEFORE_CODE).await;
                    if is_news(&approval.borrow()) {
                        break;
                    }
                }
            } => {}
            () = sleep_until(deadline) => {}
        }
        let mut all = lock(&self.all);
        let now = job.progress.borrow();
        let mut callers = lock(&job.callers);
        callers.waiting.retain(|id| id != caller);
        if let Some((_, outcome)) = &now.finished {
            all.retain(|other| !Arc::ptr_eq(other, job));
            return outcome.clone();
        }
        callers.told_pending = Some(caller.clone());
        callers.code_told.clone_from(&now.approval);
        Ok(now.pending(&job.handle).into())
    }

    /// Ends a job, and returns what it had left to say.
    pub async fn end(&self, handle: &str, caller: &RequestId) -> Result<Reply> {
        let job = self.resume(handle, caller).ok_or(McpError::NoSuchJob)?;
        job.cancel.fire();
        match self.wait(&job, caller, false).await {
            Err(error) if error.kind() == Kind::Cancelled => Ok(String::from("Stopped.").into()),
            outcome => outcome,
        }
    }

    /// A line for each job that is worth listing.
    pub fn describe(&self) -> Vec<String> {
        let line = |job: &Arc<Job>| {
            Some(format!("Job \"{}\" is {}: {}", job.handle, job.progress.borrow().state(), job.label.as_ref()?))
        };
        lock(&self.all).iter().filter_map(line).collect()
    }

    /// Stops the job of a cancelled call, unless another call still waits for it.
    pub fn abandon(&self, caller: &RequestId) {
        for job in lock(&self.all).iter() {
            let mut callers = lock(&job.callers);
            let was_ours = callers.waiting.contains(caller) || callers.told_pending.as_ref() == Some(caller);
            callers.waiting.retain(|id| id != caller);
            if was_ours && callers.waiting.is_empty() && !matches!(job.repeat, Repeat::Outlasts(_)) {
                job.cancel.fire();
            }
        }
    }

    /// With the host gone, nothing may run, even if a person now allows it.
    pub fn cancel_commands(&self) {
        self.host_gone.fire();
    }

    /// Cancels every job, and waits until requests are withdrawn and commands have ended.
    pub async fn stop(&self) {
        let all = std::mem::take(&mut *lock(&self.all));
        all.iter().for_each(|job| job.cancel.fire());
        for job in all {
            _ = job.outcome().await;
        }
    }

    fn spawn(&self, Task { repeat, label, folder, work }: Task, cancelled: Option<Arc<Job>>) -> Arc<Job> {
        let cancel = Cancel::default();
        let (reporter, progress) = Reporter::new(cancel.clone());
        let context = Context::new(self.home.clone(), reporter.clone(), cancel.clone());
        let rescues = matches!(repeat, Repeat::Rescues(_));
        let stop = cancel.clone();
        let tied_to_host = matches!(repeat, Repeat::Joins(_)).then(|| self.host_gone.on_fire(move || stop.fire()));
        tokio::spawn(async move {
            let _tied_to_host = tied_to_host;
            // The cancelled twin's dialog leaves the screen before this job's appears.
            let rescued = match cancelled {
                Some(twin) => Some(twin.outcome().await).filter(|_| rescues),
                None => None,
            };
            if let Some(Ok(secret)) = rescued {
                return reporter.finish(Ok(secret));
            }
            let inside = reporter.clone();
            let working = spawn_blocking(move || {
                context.cancel.check()?;
                work(&folder.map(|folder| context.in_dir(&folder)).unwrap_or(Ok(context))?, &inside)
            });
            let outcome = working.await.unwrap_or_else(|_| Err(Error::failed("hush failed; please report this")));
            reporter.finish(match (outcome, rescued) {
                // The twin used the link up, and its error says where it put the secret.
                (Err(error), Some(Err(earlier))) if error.kind() == Kind::Gone && earlier.report().hint.is_some() => {
                    Err(earlier)
                }
                (outcome, _) => outcome,
            });
        });
        let handle = format!("job-{}", hush_api::b64u::encode(hush_api::random::<6>()));
        Arc::new(Job { handle, label, repeat, cancel, progress, callers: Mutex::default() })
    }
}

impl Job {
    fn is_repeated_by(&self, repeat: &Repeat) -> bool {
        self.repeat == *repeat
            && match repeat {
                Repeat::Anew => false,
                Repeat::Rescues(_) => lock(&self.callers).waiting.is_empty(),
                _ => self.progress.borrow().finished.as_ref().is_none_or(|(at, _)| at.elapsed() < FRESH),
            }
    }

    /// A finished job can, unless it holds the only copy of a secret.
    fn can_be_forgotten(&self) -> bool {
        let progress = self.progress.borrow();
        let is_reveal = matches!(self.repeat, Repeat::Rescues(_));
        progress.finished.as_ref().is_some_and(|(_, outcome)| !is_reveal || outcome.is_err())
    }

    fn joined_by(self: &Arc<Self>, caller: &RequestId) -> Arc<Self> {
        lock(&self.callers).waiting.push(caller.clone());
        self.clone()
    }

    async fn outcome(&self) -> Result<Reply> {
        let mut progress = self.progress.clone();
        let now = progress.wait_for(|now| now.finished.is_some()).await.map_err(Error::failed)?;
        now.finished.clone().map_or_else(|| Err(Error::failed("unfinished")), |(_, outcome)| outcome)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
