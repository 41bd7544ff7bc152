//! The journal as one SQLite file in WAL mode, which any number of processes may share.

mod transaction;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode};

use super::{Access, Listener, Store, Transaction};
use crate::provider::file::{self, Stamp, short_name};
use crate::provider::lock;
use crate::search::words;
use crate::state::Error;

/// `SRAG`.
const APPLICATION_ID: u32 = 0x5352_4147;
const PATIENCE: Duration = Duration::from_secs(30);

/// Each takes the file from the format of its place to the next. One that was released never changes.
fn migrations() -> [String; 1] {
    [format!(
        "CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, actor TEXT NOT NULL,
             type TEXT NOT NULL, subject TEXT NOT NULL, data TEXT NOT NULL);
         CREATE INDEX events_by_subject ON events (type, subject);
         CREATE INDEX events_by_type ON events (type);
         CREATE TABLE entries (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
             status TEXT NOT NULL, level TEXT, checked INTEGER NOT NULL, fingerprint TEXT NOT NULL, body TEXT NOT NULL);
         CREATE INDEX entries_by_kind ON entries (kind, status);
         CREATE INDEX entries_by_level ON entries (level, status) WHERE level IS NOT NULL;
         CREATE INDEX entries_with_check ON entries (checked, status) WHERE checked = 1;
         CREATE INDEX entries_by_fingerprint ON entries (fingerprint);
         CREATE TABLE links (target TEXT NOT NULL, verb TEXT NOT NULL, number INTEGER NOT NULL,
             PRIMARY KEY (target, verb, number)) WITHOUT ROWID;
         CREATE INDEX links_by_entry ON links (number);
         CREATE VIRTUAL TABLE words USING fts5(text, names, tokenize='{}');",
        words::TOKENIZER
    )]
}

#[derive(Clone)]
pub(crate) struct SqliteStore {
    path: PathBuf,
    /// With the file that each is open on.
    idle: Arc<Mutex<Vec<(Connection, Stamp)>>>,
    was_opened: Arc<AtomicBool>,
}

impl SqliteStore {
    /// Refuses a file that is not a journal of ours. One that is absent is made on first use.
    pub fn new(path: &Path) -> Result<Self, Error> {
        let path = std::path::absolute(path)?;
        check_header(&path)?;
        file::protect(&path);
        Ok(Self { path, idle: Arc::default(), was_opened: Arc::default() })
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(cause).at(format_args!("journal {}", short_name(&self.path)))
    }

    fn connection(&self) -> Result<(Connection, Stamp), Error> {
        let mut idle = lock(&self.idle);
        let now = Stamp::of(&self.path).ok();
        // A new file would take over the write-ahead log of the one that was moved, and its entries with it.
        if now.is_none() && self.was_opened.load(Ordering::Relaxed) {
            return Err(self.failed("its file is gone; put it back, or restart the server for a new one"));
        }
        // A write to a file that was removed or replaced would be acknowledged, and lost.
        idle.retain(|(_, opened)| now.as_ref().is_some_and(|now| now.is_same_file(opened)));
        idle.pop().map_or_else(|| self.connect(now.is_none()), Ok).map_err(|error| self.failed(error))
    }

    fn connect(&self, is_new: bool) -> Result<(Connection, Stamp), Error> {
        if is_new {
            make_folder(&self.path)?;
            file::make_private(&self.path)?;
        }
        let connection = Connection::open(&self.path).map_err(Error::new)?;
        let start = Instant::now();
        // Changing the mode does not wait for a lock, so processes that start together must try again.
        let version = loop {
            match prepare(&connection) {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && start.elapsed() < PATIENCE =>
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                result => break result.map_err(Error::new)?,
            }
        };
        check_format(version.0, version.1)?;
        self.was_opened.store(true, Ordering::Relaxed);
        Ok((connection, Stamp::of(&self.path)?))
    }
}

/// Makes a folder of its own for the journal, if that is missing, and has git pass over it.
pub(crate) fn make_folder(path: &Path) -> Result<(), Error> {
    let Some(folder) = path.parent().filter(|folder| !folder.exists()) else { return Ok(()) };
    std::fs::create_dir_all(folder)?;
    Ok(std::fs::write(folder.join(".gitignore"), format!("/.gitignore\n/{}*\n", short_name(path)))?)
}

/// Read as plain bytes, because SQLite would leave files beside a stranger's database.
///
/// Closing a file drops this process's locks on it, so this must come before any connection.
fn check_header(path: &Path) -> Result<(), Error> {
    let mut header = Vec::new();
    if path.exists() {
        Stamp::of(path)?;
        std::fs::File::open(path)?.take(72).read_to_end(&mut header)?;
    }
    let number = |at: usize| {
        header.get(at..at + 4).and_then(|bytes| bytes.try_into().ok()).map_or(0, u32::from_be_bytes)
    };
    if header.is_empty() {
        Ok(())
    } else {
        check_format(if header.starts_with(b"SQLite format 3\0") { number(68) } else { 0 }, number(60))
    }
}

fn check_format(application: u32, version: u32) -> Result<(), Error> {
    match (application, version as usize) {
        (APPLICATION_ID, version) if version <= migrations().len() => Ok(()),
        (APPLICATION_ID, _) => Err(Error::new(format_args!(
            "it has format {version}, from a newer version; upgrade state-rag-mcp"
        ))),
        _ => Err(Error::new("it is not a journal, and is left as it is")),
    }
}

/// Brings a new or older journal up to date. Gives the file's application id and format.
fn prepare(connection: &Connection) -> rusqlite::Result<(u32, u32)> {
    connection.busy_timeout(PATIENCE)?;
    let stamp = || {
        let number =
            |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0).map(|n| n as u32));
        Ok::<_, rusqlite::Error>((
            number("application_id")?,
            number("user_version")?,
            number("schema_version")?,
        ))
    };
    let is_behind = |(application, version, schema)| {
        schema == 0 || (application == APPLICATION_ID && (version as usize) < migrations().len())
    };
    if is_behind(stamp()?) {
        let transaction =
            rusqlite::Transaction::new_unchecked(connection, rusqlite::TransactionBehavior::Immediate)?;
        let found = stamp()?;
        if is_behind(found) {
            migrations().iter().skip(found.1 as usize).try_for_each(|step| connection.execute_batch(step))?;
            connection.execute_batch(&format!(
                "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {}",
                migrations().len()
            ))?;
        }
        transaction.commit()?;
    }
    let (application, version, _) = stamp()?;
    if check_format(application, version).is_ok() {
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON")?;
    }
    Ok((application, version))
}

impl Store for SqliteStore {
    fn begin(&self, access: Access) -> Result<Box<dyn Transaction>, Error> {
        let (connection, stamp) = self.connection()?;
        let begin = match access {
            Access::Read => "BEGIN",
            Access::Write | Access::Upkeep => "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
            Access::Jot => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
        };
        let patience = access.patience(PATIENCE);
        let version = || {
            connection.busy_timeout(patience)?;
            connection.execute_batch(begin)?;
            connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))
        };
        // Another process may have upgraded the file since it was opened.
        version()
            .map_err(Error::new)
            .and_then(|version| check_format(APPLICATION_ID, version))
            .map_err(|error| self.failed(error))?;
        Ok(Box::new(transaction::Open::new(self.clone(), connection, stamp)))
    }

    fn check(&self) -> Result<(), Error> {
        drop(self.begin(Access::Write)?);
        let found =
            self.connection()?.0.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
        match found.map_err(|error| self.failed(error))? {
            found if found == "ok" => Ok(()),
            damage => Err(self.failed(damage)),
        }
    }

    /// SQLite tells no other process of a write, so this looks often. A look is one read of an index.
    fn listener(&self) -> Listener {
        let (store, mut last) = (self.clone(), None);
        Box::new(move |most| {
            let start = Instant::now();
            loop {
                let now = store.begin(Access::Read).and_then(|journal| journal.cursor()).ok();
                if std::mem::replace(&mut last, now) != now || start.elapsed() >= most {
                    return;
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        })
    }

    fn scrub(&self) -> Result<(), Error> {
        let (connection, _) = self.connection()?;
        let blocked = || {
            connection.busy_timeout(PATIENCE)?;
            // The index keeps the words of deleted text until it is built again.
            connection.execute_batch("INSERT INTO words (words) VALUES ('rebuild'); VACUUM")?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))
        };
        match blocked().map_err(|error| self.failed(error))? {
            true => Err(self.failed("a reader keeps the old text in the write-ahead log; purge again")),
            false => Ok(()),
        }
    }
}
