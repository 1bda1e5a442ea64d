//! The keeper waits for most of its day, and then needs little of the memory that its last request did.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Commands that follow each other closer than this find everything in place.
const QUIET: Duration = Duration::from_secs(2);

/// Gives memory back whenever the keeper has been quiet for a while.
pub(super) struct Rest(mpsc::Sender<()>);

impl Rest {
    pub fn start() -> Self {
        let (worked, work) = mpsc::channel();
        thread::spawn(move || {
            loop {
                while work.recv_timeout(QUIET).is_ok() {}
                give_back_memory();
                if work.recv().is_err() {
                    return;
                }
            }
        });
        Self(worked)
    }

    /// Call after each request.
    pub fn postpone(&self) {
        _ = self.0.send(());
    }
}

/// glibc keeps the heap that a large set took. And Linux maps a program 64 KiB at a time, so a request leaves half of
/// hush mapped for the little that it ran. Unmapped, those pages stay cached until something else needs the room.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn give_back_memory() {
    use libc::{c_int, c_void, dl_phdr_info};

    unsafe extern "C" fn unmap_code(program: *mut dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded program, and gives the number of its segments.
        let (base, segments) = unsafe {
            ((*program).dlpi_addr, std::slice::from_raw_parts((*program).dlpi_phdr, (*program).dlpi_phnum.into()))
        };
        let page = rustix::param::page_size();
        for segment in segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_W == 0) {
            let start = (base + segment.p_vaddr) as usize;
            let whole_pages = start.next_multiple_of(page)..(start + segment.p_filesz as usize) / page * page;
            // SAFETY: these pages were never writable, so they come back from the file as they are now.
            unsafe { libc::madvise(whole_pages.start as _, whole_pages.len(), libc::MADV_DONTNEED) };
        }
        // The first is hush itself. The libraries after it are in use by every process anyway.
        1
    }

    // SAFETY: neither call touches memory that is in use, and the callback reads only what it is given.
    unsafe {
        libc::malloc_trim(0);
        libc::dl_iterate_phdr(Some(unmap_code), std::ptr::null_mut());
    }
}

/// Elsewhere this is left to the system.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn give_back_memory() {}
