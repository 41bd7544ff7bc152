//! MCP over stdin and stdout.
//!
//! rmcp's own transport drops a last line with no newline, leaves a malformed line unanswered, and exits at the
//! end of input while calls are still running. This one answers every request.

use std::io::{BufRead, Read};
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::mpsc;

use super::inbox;
use super::ledger::Ledger;

const LONGEST_LINE: u64 = 16 << 20;

pub(super) struct Stdio {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    ledger: Arc<Ledger>,
}

impl Stdio {
    pub fn start() -> std::io::Result<Self> {
        let (sender, messages) = mpsc::channel(32);
        let ledger = Arc::new(Ledger::default());
        let shared = ledger.clone();
        std::thread::Builder::new().spawn(move || {
            if let Err(error) = read_lines(&shared, &sender) {
                tracing::error!("stdin: {error}");
            }
            shared.wait_until_settled();
        })?;
        Ok(Self { messages, ledger })
    }
}

fn read_lines(ledger: &Ledger, sender: &mpsc::Sender<ClientJsonRpcMessage>) -> std::io::Result<()> {
    let mut input = std::io::stdin().lock();
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(LONGEST_LINE + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() as u64 > LONGEST_LINE && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            inbox::refuse(&line, "the request is larger than the limit of 16 MiB", ledger);
        } else {
            inbox::take(&line, ledger, &mut |message| _ = sender.blocking_send(message));
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = serde_json::Error;

    /// Blocks while the client does not read, which in turn stops the reading of its requests.
    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        std::future::ready(serde_json::to_value(message).map(|message| self.ledger.send(message)))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        tokio::select! {
            message = self.messages.recv() => message,
            () = self.ledger.client_gone() => None,
        }
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
