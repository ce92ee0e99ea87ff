//! Opening PostgreSQL: the URL, the pool, whether a pooler is in the way, and the table.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor, PgConnection, PgPool, Row};
use tokio::time::timeout;

use super::dialect::create_table;
use super::server::{Server, has_code};
use crate::backends::sql::database::{SETUP_PATIENCE, nothing_written, probe, unusable_table};
use crate::backends::sql::options::SqlOptions;
use crate::backends::sql::url::Url;
use crate::error::{Error, Result};

/// sqlx would ignore any other, and so a mistyped `sslmode`.
const SQLX_OPTIONS: &str = "application_name dbname host hostaddr options password port ssl-ca \
    ssl-cert ssl-key ssl-mode ssl-root-cert sslcert sslkey sslmode sslrootcert \
    statement-cache-capacity user";

/// A connection that was in use this recently is not tested, which saves a round trip.
const TRUSTED_WHILE_IDLE: Duration = Duration::from_millis(100);
const PING_PATIENCE: Duration = Duration::from_secs(1);

const PROTOCOL_VIOLATION: &str = "08P01";
const NO_SUCH_TABLE: &str = "42P01";
const NO_SUCH_SCHEMA: &str = "3F000";

pub(in super::super) async fn connect(url: &str) -> Result<(PgPool, SqlOptions)> {
    let is_known =
        |name: &str| name.starts_with("options[") || SQLX_OPTIONS.split(' ').any(|it| it == name);
    let Url { address, options, max_connections, others } = Url::parse(url, is_known)?;
    let query: Vec<String> = others.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let server: PgConnectOptions = format!("{address}?{}", query.join("&"))
        .parse()
        .map_err(|_| Error::Config("the PostgreSQL URL is invalid".into()))?;
    let reached = timeout(SETUP_PATIENCE, reach(server.disable_statement_logging())).await;
    let (server, is_direct) =
        reached.map_err(|_| Error::NO_ANSWER)?.map_err(|error| nothing_written(&error))?;
    Ok((
        pool_options(is_direct).max_connections(max_connections).connect_lazy_with(server),
        options,
    ))
}

pub(in super::super) async fn open(pool: PgPool, options: &SqlOptions) -> Result<Server> {
    options.check()?;
    let table = options.quoted_table();
    let connection = timeout(SETUP_PATIENCE, pool.acquire()).await;
    let mut connection = connection
        .unwrap_or(Err(sqlx::Error::PoolTimedOut))
        .map_err(|error| nothing_written(&error))?;
    let set_up = async {
        let is_direct =
            is_direct(&mut connection).await.map_err(|error| nothing_written(&error))?;
        let made = ensure_table(&mut connection, options).await;
        made.map(|()| is_direct).map_err(|error| unusable_table(&table, &error))
    };
    let is_direct = timeout(SETUP_PATIENCE, set_up).await.map_err(|_| Error::NO_ANSWER)??;
    Ok(Server::new(pool, table, options.prepared_statements.unwrap_or(is_direct)))
}

/// Connects once, since a pool would hide why it cannot. Answers the options that worked, and
/// whether they lead straight to the server.
async fn reach(mut server: PgConnectOptions) -> sqlx::Result<(PgConnectOptions, bool)> {
    let mut connection = match server.connect().await {
        // PgBouncer refuses this setting, unless it is told to ignore it.
        Err(error) if has_code(&error, PROTOCOL_VIOLATION) => {
            server = server.extra_float_digits(None);
            server.connect().await?
        }
        connected => connected?,
    };
    let is_direct = is_direct(&mut connection).await?;
    connection.close().await.map(|()| (server, is_direct))
}

/// sqlx sends this setting as it connects. A pooler shares its connections among clients, so it
/// cannot have opened one with a client's setting.
async fn is_direct(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let question = "SELECT source = 'client' FROM pg_settings WHERE name = 'extra_float_digits'";
    connection.fetch_one(sqlx::raw_sql(question)).await?.try_get(0)
}

fn pool_options(is_direct: bool) -> PgPoolOptions {
    let pool = PgPoolOptions::new().test_before_acquire(false).before_acquire(|connection, it| {
        Box::pin(async move {
            if it.idle_for > TRUSTED_WHILE_IDLE {
                let pinged = timeout(PING_PATIENCE, connection.ping()).await;
                pinged.map_err(std::io::Error::from)??;
            }
            Ok(true)
        })
    });
    if !is_direct {
        return pool;
    }
    // Or else each statement that is given up at its deadline would go on waiting for its lock, and
    // they would use up the server's connections.
    pool.after_connect(|connection, _| {
        Box::pin(async move {
            let check = sqlx::raw_sql("SET client_connection_check_interval = '1s'");
            let _not_on_every_system = connection.execute(check).await;
            Ok(())
        })
    })
}

/// It looks first, because `IF NOT EXISTS` needs the right to create even what exists.
async fn ensure_table(connection: &mut PgConnection, options: &SqlOptions) -> sqlx::Result<()> {
    let table = options.quoted_table();
    match execute(connection, probe(&table, "handle")).await {
        Err(error) if has_code(&error, NO_SUCH_TABLE) => {}
        probed => return probed,
    }
    let mut made = execute(connection, create_table(&table)).await;
    if let Some(schema) = options.quoted_schema()
        && made.as_ref().is_err_and(|error| has_code(error, NO_SUCH_SCHEMA))
    {
        let made_schema =
            execute(connection, format!("CREATE SCHEMA IF NOT EXISTS {schema}")).await;
        made = made_schema.and(execute(connection, create_table(&table)).await);
    }
    // A node that loses the race to make them gets an error, once the winner has committed.
    execute(connection, probe(&table, "handle")).await.or_else(|missing| made.and(Err(missing)))
}

async fn execute(connection: &mut PgConnection, sql: String) -> sqlx::Result<()> {
    connection.execute(sqlx::raw_sql(AssertSqlSafe(sql))).await.map(drop)
}
