//! The job table, on a paused clock.

use std::sync::mpsc;

use hush_client::{Cancelled, Ui};
use tokio::time::advance;

use super::*;

/// Stands in for a job's work, which ends when it is told how, or cancelled.
struct Controls {
    finish: mpsc::Sender<Option<&'static str>>,
    started: watch::Receiver<bool>,
}

fn task(repeat: Repeat) -> (Task, Controls) {
    task_doing(repeat, |_| {})
}

fn task_doing(repeat: Repeat, first: impl FnOnce(&Reporter) + Send + 'static) -> (Task, Controls) {
    let ((finish, outcome), (start, started)) = (mpsc::channel(), watch::channel(false));
    let (cancelled, is_reveal) = (finish.clone(), matches!(repeat, Repeat::Rescues(_)));
    let work = move |context: &Context, reporter: &Reporter| {
        // A link that is on its way cannot be called back.
        let _hook = context.cancel.on_fire(move || _ = (!is_reveal).then(|| cancelled.send(None)));
        first(reporter);
        start.send_replace(true);
        outcome.recv().ok().flatten().map(|reply: &str| reply.to_owned().into()).ok_or_else(|| Cancelled.into())
    };
    (Task::new(repeat, work), Controls { finish, started })
}

/// A runtime does not end while work is blocked.
impl Drop for Controls {
    fn drop(&mut self) {
        _ = self.finish.send(None);
    }
}

impl Controls {
    async fn running(&mut self) {
        self.started.wait_for(|started| *started).await.unwrap();
    }

    async fn finish(&self, job: &Job, reply: &'static str) {
        self.finish.send(Some(reply)).unwrap();
        job.outcome().await.unwrap();
    }
}

fn jobs() -> Jobs {
    Jobs::new(Home::new("unused"))
}

fn call(number: i64) -> RequestId {
    RequestId::Number(number)
}

fn command() -> Repeat {
    Repeat::Joins("make".into())
}

/// The reply that a caller has once `time` has passed, if it has one by then.
async fn reply_within(jobs: &Jobs, job: &Arc<Job>, caller: i64, time: Duration) -> Option<String> {
    let caller = call(caller);
    let mut waiting = std::pin::pin!(jobs.wait(job, &caller, true));
    tokio::select! {
        biased;
        reply = &mut waiting => return Some(reply.unwrap().to_string()),
        () = advance(time) => {}
    }
    tokio::select! {
        biased;
        reply = waiting => Some(reply.unwrap().to_string()),
        () = tokio::task::yield_now() => None,
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_call_gets_a_handle_before_any_host_gives_up_and_its_result_once() {
    let (jobs, (task, controls)) = (jobs(), task(command()));
    let job = jobs.start(task, &call(1)).unwrap();
    assert_eq!(reply_within(&jobs, &job, 1, PATIENCE / 2).await, None);
    assert!(reply_within(&jobs, &job, 1, PATIENCE).await.unwrap().contains(&job.handle));
    controls.finish(&job, "done").await;
    let resumed = jobs.resume(&job.handle, &call(2)).unwrap();
    assert_eq!(reply_within(&jobs, &resumed, 2, Duration::ZERO).await.unwrap(), "done");
    assert!(jobs.resume(&job.handle, &call(3)).is_none());
}

#[tokio::test(start_paused = true)]
async fn an_approvals_code_is_told_soon_and_only_once() {
    let (jobs, (task, mut controls)) =
        (jobs(), task_doing(command(), |reporter| reporter.awaiting_approval("4821", "ann")));
    let job = jobs.start(task, &call(1)).unwrap();
    controls.running().await;
    assert!(reply_within(&jobs, &job, 1, BEFORE_CODE).await.unwrap().contains("4821"));
    assert_eq!(reply_within(&jobs, &job, 2, BEFORE_CODE).await, None);
}

#[tokio::test(start_paused = true)]
async fn a_repeat_joins_its_command_until_the_result_is_stale() {
    let (jobs, (first, controls)) = (jobs(), task(command()));
    let job = jobs.start(first, &call(1)).unwrap();
    let joins = |caller| Arc::ptr_eq(&jobs.start(task(command()).0, &call(caller)).unwrap(), &job);
    assert!(joins(2));
    controls.finish(&job, "done").await;
    advance(FRESH - Duration::from_secs(1)).await;
    assert!(joins(3));
    advance(Duration::from_secs(1)).await;
    assert!(!joins(4));
    jobs.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_command_stops_when_its_last_caller_gives_up_and_an_ask_does_not() {
    let jobs = jobs();
    let [(run, _run), (again, _again), (ask, _ask)] = [command(), command(), Repeat::Outlasts("KEY".into())].map(task);
    let (run, ask) = (jobs.start(run, &call(1)).unwrap(), jobs.start(ask, &call(3)).unwrap());
    jobs.start(again, &call(2)).unwrap();
    jobs.abandon(&call(1));
    assert!(run.cancel.check().is_ok());
    [2, 3].into_iter().for_each(|caller| jobs.abandon(&call(caller)));
    assert!(run.cancel.check().is_err() && ask.cancel.check().is_ok());
    jobs.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_reveal_that_was_given_up_on_hands_its_secret_to_the_repeat() {
    let (jobs, link) = (jobs(), || Repeat::Rescues(String::from("link").into()));
    let ((first, mut controls), (second, unused)) = (task(link()), task(link()));
    let job = jobs.start(first, &call(1)).unwrap();
    controls.running().await;
    jobs.abandon(&call(1));
    controls.finish(&job, "plum").await;
    assert_eq!(*jobs.start(second, &call(2)).unwrap().outcome().await.unwrap(), "plum");
    assert!(!*unused.started.borrow());
}

#[tokio::test(start_paused = true)]
async fn a_full_table_forgets_an_old_result_but_never_a_running_job() {
    let (jobs, numbered) = (jobs(), |number: usize| task(Repeat::Joins(number.to_string())));
    let start = |(task, controls)| (jobs.start(task, &call(0)).unwrap(), controls);
    let running: Vec<(_, Controls)> = (0..MAX_JOBS).map(numbered).map(start).collect();
    assert_eq!(jobs.start(numbered(MAX_JOBS).0, &call(1)).err().unwrap().variant(), Some(&McpError::TooManyJobs));
    let (oldest, controls) = &running[0];
    controls.finish(oldest, "done").await;
    assert!(jobs.start(numbered(MAX_JOBS).0, &call(1)).is_ok() && jobs.resume(&oldest.handle, &call(2)).is_none());
    jobs.stop().await;
}

#[tokio::test(start_paused = true)]
async fn unanswered_asks_leave_room_for_a_run() {
    let jobs = jobs();
    let start = |repeat| {
        let (task, controls) = task(repeat);
        jobs.start(task, &call(0)).map(|_| controls)
    };
    let _asks: Vec<_> = (0..MAX_JOBS).map(|number| start(Repeat::Outlasts(number.to_string())).unwrap()).collect();
    assert_eq!(start(Repeat::Outlasts("one more".into())).err().unwrap().variant(), Some(&McpError::TooManyJobs));
    assert!(start(command()).is_ok());
    jobs.stop().await;
}
