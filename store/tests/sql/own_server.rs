//! A PostgreSQL of one test's own: with TLS, restarted under load, or out of disk.

use std::cell::Cell;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use futures_util::future::join_all;
use sesspack_store::{Config, Error, Store};

use crate::place::Directory;
use crate::support::server::free_port;
use crate::support::{connect, count, create, create_id, env, eventually, open};

const PASSWORD: &str = "s3cret";

/// PostgreSQL refuses to run as root. In this namespace root has another id, and still owns its files.
const NOT_AS_ROOT: &str = r#"[ "$(id -u)" != 0 ] || set -- unshare --user --map-user=65534 --map-group=65534 "$@"; exec "$@""#;

const PLAINLY: &str = r#"exec "$@""#;

struct Server {
    port: u16,
    process: Option<Child>,
    directory: Directory,
}

impl Server {
    fn new() -> Self {
        let server = Self { port: free_port(), process: None, directory: Directory::new() };
        std::fs::write(server.directory.0.join("password"), PASSWORD).unwrap();
        let initdb = Path::new(&env("SESSPACK_POSTGRES_SERVER")).with_file_name("initdb");
        let flags = "--no-sync --no-locale -U me --pwfile password --auth password data";
        succeed(server.shell(NOT_AS_ROOT).arg(initdb).args(flags.split(' ')));
        server
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "sh"]).current_dir(&self.directory.0);
        shell
    }

    /// `launcher` is a script that ends by running its arguments.
    async fn start(&mut self, launcher: &str, settings: &[&str]) {
        let mut server = self.shell(launcher);
        server.args(["sh", "-c", NOT_AS_ROOT, "sh", &env("SESSPACK_POSTGRES_SERVER")]);
        server.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        // These tests never lose what the operating system holds, and a start would flush it all.
        server.arg("--fsync=off").args(settings);
        self.process = Some(server.stderr(Stdio::null()).spawn().unwrap());
        eventually("it is up", async || Store::connect(&self.url(), Config::new()).await.is_ok())
            .await;
    }

    fn stop(&mut self, signal: &str) {
        if let Some(mut process) = self.process.take() {
            succeed(Command::new("kill").args([signal, &process.id().to_string()]));
            process.wait().unwrap();
        }
    }

    fn url(&self) -> String {
        format!("postgres://me:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop("-QUIT");
    }
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[tokio::test]
#[ignore = "needs PostgreSQL and openssl"]
async fn tls_checks_the_server_and_no_error_shows_the_password() {
    let mut server = Server::new();
    succeed(&mut server.shell(
        "issue() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
           -nodes -days 1 -subj /CN=$name -keyout $name.key -out $name.crt \"$@\"; }
         cd data && issue ca && issue stranger && issue server -CA ca.crt -CAkey ca.key \
           -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE &&
         echo 'hostssl all all 127.0.0.1/32 scram-sha-256' >pg_hba.conf",
    ));
    server.start(PLAINLY, &["--ssl=on"]).await;
    let (url, data) = (server.url(), server.directory.0.join("data"));
    let trusting =
        |ca| format!("{url}?sslmode=verify-full&sslrootcert={}/{ca}.crt", data.display());

    let store = connect(&trusting("ca")).await;
    open(&store, &create_id(&store, 100_000).await).await;
    for (url, expected) in [
        (trusting("stranger"), "certificate"),
        (format!("{url}?sslmode=disable"), "no encryption"),
        (url.replace(PASSWORD, "s3cret2"), "password authentication failed"),
    ] {
        let error = Store::connect(&url, Config::new()).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert!(!format!("{error:?} {store:?}").contains(PASSWORD), "{error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn restarts_under_load_lose_no_write_and_repeat_none() {
    let mut server = Server::new();
    server.start(PLAINLY, &[]).await;
    let config = Config::new().with_deadline(Duration::from_secs(2));
    let store = Store::connect(&server.url(), config).await.unwrap();
    let ids = join_all((0..8).map(|_| create_id(&store, 100))).await;
    let (all_done, goes_on) = (Cell::new(0), Cell::new(true));

    let visitors = join_all(ids.iter().map(async |id| {
        let (mut done, mut unknown) = (0, 0);
        while goes_on.get() {
            let update = async {
                let mut session = store.load(id).await?.expect("an outage is no logout");
                session.update("count", |count: &mut u64| *count += 1).await
            };
            match update.await {
                Ok(_) => {
                    done += 1;
                    all_done.update(|all| all + 1);
                }
                Err(Error::OutcomeUnknown(_)) => unknown += 1,
                Err(error) => assert!(error.is_outage(), "{error}"),
            }
        }
        done..=done + unknown
    }));
    let restarts = async {
        // A fast shutdown, and then a crash.
        for signal in [Some("-INT"), Some("-QUIT"), None] {
            let before = all_done.get();
            eventually("writes succeed", async || all_done.get() > before + 100).await;
            if let Some(signal) = signal {
                server.stop(signal);
                server.start(PLAINLY, &[]).await;
            }
        }
        goes_on.set(false);
    };
    let (allowed, ()) = tokio::join!(visitors, restarts);
    for (id, allowed) in ids.iter().zip(allowed) {
        assert!(allowed.contains(&count(&store, id).await.unwrap_or(0)));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_full_disk_refuses_a_write_and_still_serves_reads_and_logouts() {
    let mut server = Server::new();
    let with_small_disk = "mkdir small && exec unshare --map-root-user --mount \
        sh -c 'mount -t tmpfs -o size=256k tmpfs small && exec \"$@\"' sh \"$@\"";
    server.start(with_small_disk, &[]).await;
    let admin = crate::place::Pool::Postgres(sqlx::PgPool::connect(&server.url()).await.unwrap());
    let small = server.directory.0.join("small");
    admin.run(&format!("CREATE TABLESPACE small LOCATION '{}'", small.display())).await;
    let url = format!("{}?table=on_small&options[default_tablespace]=small", server.url());
    let store = connect(&url).await;
    let id = create_id(&store, 100).await;

    let error = create(&store, 300_000).await.unwrap_err();
    assert!(
        matches!(&error, Error::Unavailable(it) if it.to_string().contains("No space")),
        "{error}"
    );
    assert_eq!(store.count().await.unwrap(), 1);
    assert!(open(&store, &id).await.delete().await.unwrap());
}
