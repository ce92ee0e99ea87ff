//! The bytes of cookies that hold whole sessions, beside actix-session's.

use crate::Result;
use crate::load::store_all;
use crate::server::{Framework, Server, Sessions};
use sesspack_store_measure::{FILES, RUST_FILES, samples};

/// The most that a browser keeps of one cookie's name and value.
const ONE_COOKIE: usize = 4096;

/// What the default limit leaves of a cookie, after its attributes.
const DEFAULT_LIMIT: usize = 3500 - "; HttpOnly; SameSite=Lax; Secure; Path=/; Max-Age=1860".len();

pub async fn compare() -> Result<()> {
    let peer = Server::start(Framework::Actix, Sessions::PeerCookie)?;
    let ours = Server::start(Framework::Actix, Sessions::NativeCookie)?;
    println!(
        "\n| File | Mean bytes, the peer | sesspack | Times fewer | % in one cookie, the peer | sesspack | % within the default limit |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for files in [&FILES[..], &RUST_FILES] {
        let mut mean = 1.0;
        for file in files {
            let samples = samples(file)?;
            let [theirs, mine] =
                [store_all(peer.address, &samples).await, store_all(ours.address, &samples).await];
            // The means are over the sessions that the peer accepts, since it has no size for the others.
            let both: Vec<_> = theirs
                .iter()
                .zip(&mine)
                .filter_map(|(a, b)| Some((a.as_ref()?.len(), b.as_ref()?.len())))
                .collect();
            let (their_bytes, our_bytes) =
                both.iter().fold((0.0, 0.0), |(a, b), it| (a + it.0 as f64, b + it.1 as f64));
            let share = |cookies: &[Option<String>], most: usize| {
                100.0 * cookies.iter().flatten().filter(|it| it.len() <= most).count() as f64
                    / cookies.len() as f64
            };
            let (count, ratio) = (both.len() as f64, their_bytes / our_bytes);
            mean *= ratio.powf(1.0 / files.len() as f64);
            println!(
                "| {file} | {:.0} | {:.0} | {ratio:.2} | {:.1} | {:.1} | {:.1} |",
                their_bytes / count,
                our_bytes / count,
                share(&theirs, ONE_COOKIE),
                share(&mine, ONE_COOKIE),
                share(&mine, DEFAULT_LIMIT),
            );
        }
        println!("| geometric mean | | | {mean:.2} | | | |");
    }
    Ok(())
}
