//! Ways to make requests overlap and time pass, for a reader who is experimenting and for the tests.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use serde::Deserialize;
use sesspack_store::Clock;
use tokio::sync::oneshot;

type Held = HashMap<String, oneshot::Sender<()>>;

/// The requests that are being held, by name. `None` until `--controls` turns holding on.
static HELD: LazyLock<Mutex<Option<Held>>> = LazyLock::new(Mutex::default);

/// The query that makes a route wait after it has loaded the session.
#[derive(Deserialize)]
pub struct Delay {
    delay_ms: Option<u64>,
    hold: Option<String>,
}

impl Delay {
    pub async fn wait(&self) {
        if let Some(milliseconds) = self.delay_ms {
            tokio::time::sleep(Duration::from_millis(milliseconds)).await;
        }
        if let Some(released) = self.hold.as_deref().and_then(hold) {
            released.await.ok();
        }
    }
}

fn hold(name: &str) -> Option<oneshot::Receiver<()>> {
    let (release, released) = oneshot::channel();
    HELD.lock().unwrap().as_mut()?.insert(name.to_owned(), release);
    println!("holding {name}");
    Some(released)
}

/// Takes `release NAME` and `advance SECONDS` from standard input, and echoes each when it is done.
pub fn start(clock: Clock) {
    *HELD.lock().unwrap() = Some(HashMap::new());
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            match line.trim().split_once(' ').map(|(verb, word)| (verb, word, word.parse())) {
                Some(("release", name, _)) => {
                    drop(HELD.lock().unwrap().as_mut().map(|held| held.remove(name)))
                }
                Some(("advance", _, Ok(seconds))) => clock.advance(Duration::from_secs(seconds)),
                _ => eprintln!("the controls are `release NAME` and `advance SECONDS`"),
            }
            println!("{line}");
        }
    });
}
