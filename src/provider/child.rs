//! Child processes that end at a deadline, together with everything that they started.

use std::io::{Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::file::{SIZE_LIMIT, too_large};
use crate::state::{Deadline, Error, text};

const STDERR_KEPT: usize = 4096;

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static AT_EXIT: Mutex<Vec<Box<dyn FnOnce() + Send>>> = Mutex::new(Vec::new());

/// For a child that outlives its call: `stop` ends it when the program does.
pub(crate) fn at_exit(stop: impl FnOnce() + Send + 'static) {
    super::lock(&AT_EXIT).push(Box::new(stop));
}

/// Gives cancelled calls a moment to kill their children, before the program exits.
pub(crate) fn wait_for_children() {
    std::mem::take(&mut *super::lock(&AT_EXIT)).into_iter().for_each(|stop| stop());
    let start = Instant::now();
    while RUNNING.load(Ordering::Relaxed) > 0 && start.elapsed() < Duration::from_secs(1) {
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub(crate) struct Child {
    process: Box<dyn ChildWrapper>,
    stdout: Receiver<Vec<u8>>,
    /// Disconnects when stderr closes.
    stderr: Receiver<()>,
    stderr_end: Arc<Mutex<Vec<u8>>>,
    /// What it started goes on after it.
    leaves: bool,
}

pub(crate) struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// Its last few kilobytes.
    pub stderr: String,
}

impl Child {
    pub fn spawn(command: Command) -> std::io::Result<Self> {
        Self::start(command, Stdio::null())
    }

    /// What is sent goes to its stdin, from a thread, so that a child which does not read holds up nobody.
    pub fn spawn_with_input(command: Command) -> std::io::Result<(Self, Sender<Vec<u8>>)> {
        let (mut child, (sender, chunks)) = (Self::start(command, Stdio::piped())?, channel::<Vec<u8>>());
        if let Some(mut stdin) = child.process.stdin().take() {
            std::thread::Builder::new()
                .spawn(move || chunks.iter().try_for_each(|chunk| stdin.write_all(&chunk)))?;
        }
        Ok((child, sender))
    }

    fn start(mut command: Command, stdin: Stdio) -> std::io::Result<Self> {
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        // A session of its own has no terminal, so nothing can stop to ask for a password.
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let (chunks, stdout) = sync_channel(16);
        let (open, stderr) = channel();
        let mut child =
            Self { process: command.spawn()?, stdout, stderr, stderr_end: Default::default(), leaves: false };
        RUNNING.fetch_add(1, Ordering::Relaxed);
        pump(child.process.stdout().take(), move |chunk| {
            // What an action left running would die of a closed pipe, so its output is read and dropped.
            _ = chunks.send(chunk.to_vec());
        })?;
        let end = child.stderr_end.clone();
        pump(child.process.stderr().take(), move |chunk| {
            let _held_until_the_pipe_closes = &open;
            let mut end = super::lock(&end);
            end.extend_from_slice(chunk);
            let excess = end.len().saturating_sub(STDERR_KEPT);
            end.drain(..excess);
        })?;
        Ok(child)
    }

    /// The next part of stdout, or `None` at its end.
    pub fn read(&self, deadline: &Deadline) -> Result<Option<Vec<u8>>, Error> {
        loop {
            deadline.check()?;
            match self.stdout.recv_timeout(deadline.tick()) {
                Ok(chunk) => return Ok(Some(chunk)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// What it has written so far, without waiting; `None` at the end of stdout.
    pub fn read_ready(&self) -> Option<Vec<u8>> {
        match self.stdout.try_recv() {
            Err(std::sync::mpsc::TryRecvError::Disconnected) => None,
            chunk => Some(chunk.unwrap_or_default()),
        }
    }

    /// Like `finish`, but for an action, whose purpose may be to start something that keeps its output open.
    pub fn finish_and_leave(mut self, deadline: &Deadline) -> Result<Output, Error> {
        let (mut stdout, mut ended) = (Vec::new(), None);
        let status = loop {
            ended = ended.or(self.process.inner_mut().try_wait()?.map(|status| (status, Instant::now())));
            let chunk = self.stdout.recv_timeout(Duration::from_millis(20));
            match ended {
                Some((status, at)) if chunk.is_err() || at.elapsed() > Duration::from_millis(200) => {
                    break status;
                }
                Some(_) => {}
                None => deadline.check()?,
            }
            if chunk == Err(RecvTimeoutError::Disconnected) {
                std::thread::sleep(Duration::from_millis(2));
            }
            stdout.extend(chunk.unwrap_or_default());
            stdout.drain(..stdout.len().saturating_sub(1 << 20));
        };
        self.leaves = true;
        Ok(self.output(status, stdout))
    }

    /// The rest of stdout, and how the process ended.
    pub fn finish(mut self, deadline: &Deadline) -> Result<Output, Error> {
        let mut stdout = Vec::new();
        while let Some(chunk) = self.read(deadline)? {
            if (stdout.len() + chunk.len()) as u64 > SIZE_LIMIT {
                return Err(too_large().at("output"));
            }
            stdout.extend(chunk);
        }
        let mut pause = Duration::from_micros(50);
        let status = loop {
            if let Some(status) = self.process.try_wait()? {
                break status;
            }
            deadline.check()?;
            std::thread::sleep(pause);
            pause = (pause * 2).min(deadline.tick());
        };
        Ok(self.output(status, stdout))
    }

    fn output(&self, status: ExitStatus, stdout: Vec<u8>) -> Output {
        // A daemon that it left behind may hold stderr open for good.
        _ = self.stderr.recv_timeout(Duration::from_millis(200));
        let stderr = text::from_bytes(&super::lock(&self.stderr_end)).trim().to_owned();
        Output { status, stdout, stderr }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.leaves {
            _ = self.process.start_kill();
            _ = self.process.wait();
        }
        RUNNING.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Output {
    /// The exit status, and the end of stderr.
    pub fn failure(&self) -> Error {
        let status =
            self.status.code().map_or_else(|| self.status.to_string(), |code| format!("exit {code}"));
        // Masked before it is cut, or the cut could part a secret from its name.
        let said = Error::new(&self.stderr).to_string();
        match &said[said.ceil_char_boundary(said.len().saturating_sub(300))..] {
            "" => Error::new(status),
            end => Error::new(format_args!("{status}: {end}")),
        }
    }
}

/// Hands what comes out of `pipe` to `take`, until the pipe closes.
fn pump(
    pipe: Option<impl Read + Send + 'static>,
    mut take: impl FnMut(&[u8]) + Send + 'static,
) -> std::io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let work = move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) => take(&buffer[..length]),
                _ => return,
            }
        }
    };
    std::thread::Builder::new().spawn(work).map(drop)
}
