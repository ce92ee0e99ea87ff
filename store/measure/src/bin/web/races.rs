//! Counts what overlapping requests lose, each pair split over two server processes.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::task::JoinSet;

use crate::Result;
use crate::http::Connection;
use crate::server::{Framework, Server, Sessions};

const PAIRS: usize = 1000;
const AT_ONCE: usize = 100;

/// A slow request, the one that overtakes it, and what the session must hold after both.
#[derive(Clone, Copy)]
struct Race {
    slow: &'static str,
    quick: &'static str,
    expected: &'static [(&'static str, bool)],
}

const RACES: [Race; 4] = [
    Race {
        slow: "GET /?first=user&second=user&write=a&value=1",
        quick: "GET /?first=user&second=user&write=b&value=1",
        expected: &[("a", true), ("b", true)],
    },
    Race {
        slow: "GET /?first=user&second=user&write=a&value=1",
        quick: "DELETE /?first=user&second=user",
        expected: &[("user", false)],
    },
    Race {
        slow: "POST /rotate?first=user&second=user",
        quick: "DELETE /?first=user&second=user",
        expected: &[("user", false)],
    },
    Race {
        slow: "DELETE /?first=user&second=user",
        quick: "POST /rotate?first=user&second=user",
        expected: &[("user", false)],
    },
];

pub async fn compare(contenders: &[Sessions]) -> Result<()> {
    println!(
        "\n| Of {PAIRS} pairs | Store | Writes lost | Logouts undone by a write | Logouts undone by a rotation | Logouts outrun by a rotation |\n|---|---|--:|--:|--:|--:|"
    );
    for framework in Framework::ALL {
        for &sessions in contenders {
            let (first, second) =
                (Server::start(framework, sessions)?, Server::start(framework, sessions)?);
            print!("| {framework:?} | {sessions:?} |");
            for race in RACES {
                let runners: JoinSet<usize> = (0..AT_ONCE)
                    .map(|_| race.count_faults(first.address, second.address))
                    .collect();
                print!(" {} |", runners.join_all().await.into_iter().sum::<usize>());
            }
            println!();
        }
    }
    Ok(())
}

impl Race {
    async fn count_faults(self, first: SocketAddr, second: SocketAddr) -> usize {
        let (mut first, mut second) =
            (Connection::open(first).await, Connection::open(second).await);
        let mut faults = 0;
        for _ in 0..PAIRS / AT_ONCE {
            faults += usize::from(!self.ends_well(&mut first, &mut second).await);
        }
        faults
    }

    async fn ends_well(self, first: &mut Connection, second: &mut Connection) -> bool {
        let login = first.send("POST /", "", r#"{"user":1}"#).await;
        let cookie = login.cookie().expect("a session");
        let slow_route = format!("{}&delay_ms=100", self.slow);
        let (slow, quick) = tokio::join!(first.send(&slow_route, cookie, ""), async {
            tokio::time::sleep(Duration::from_millis(40)).await;
            second.send(self.quick, cookie, "").await
        });
        assert!([200, 409].contains(&slow.status) && quick.status == 200);
        let mut is_well = true;
        // A browser may keep the cookie of either reply.
        for cookie in [cookie].into_iter().chain(slow.cookie()).chain(quick.cookie()) {
            for (name, is_present) in self.expected {
                is_well &=
                    first.send(&format!("GET /?first={name}&second={name}"), cookie, "").await.body
                        == is_present.to_string();
            }
        }
        is_well
    }
}
