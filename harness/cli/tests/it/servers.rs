//! Real servers on loopback, which each test starts in a folder of its own: Postgres, pgbouncer and MinIO.
#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use uiproof_support::{Process, Scratch, free_port};
use uiproof_test_support::{Project, repository, secs, wait_until};

use crate::kit::said;

pub const URL: &str = "UIPROOF_POSTGRES_URL";
pub const PASSWORD: &str = "db-zq-password";
/// Postgres refuses to run as root.
const NOBODY: u32 = 65534;

/// The user `team` may connect without TLS, and `hosted` only with it.
const SET_UP: &str = r#"
set -e
"$0/initdb" --no-sync --auth=trust --username=admin --encoding=UTF8 --no-locale data
key='-nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1'
openssl req -x509 $key -subj /CN=authority -keyout authority.key -out authority.crt
openssl req -x509 $key -subj /CN=stranger -keyout stranger.key -out stranger.crt
openssl req -x509 $key -subj /CN=localhost -CA authority.crt -CAkey authority.key -keyout data/server.key \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -out data/server.crt
printf '%s\n' 'local all admin trust' 'host all team 127.0.0.1/32 scram-sha-256' \
    'hostssl all hosted 127.0.0.1/32 scram-sha-256' >data/pg_hba.conf
"#;

pub struct Database {
    server: Process,
    pub port: u16,
    pub folder: tempfile::TempDir,
}

fn programs() -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").expect("scripts/setup.d/evidence.sh installs Postgres");
    versions.map(|version| version.unwrap().path().join("bin")).filter(|bin| bin.join("initdb").exists()).max().unwrap()
}

/// A command that runs in `folder` as its owner, who is not root.
fn as_owner(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    if [0, NOBODY].contains(&folder.metadata().unwrap().uid()) {
        std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder);
    command
}

/// Starts a server on a free port, and waits until it prints `ready`. Another program may take the port first.
fn listening(ready: &str, command: impl Fn(u16) -> Command) -> (Process, u16) {
    loop {
        let port = free_port().unwrap();
        let mut server = Process::spawn_collecting(command(port)).unwrap();
        if server.wait_for_line(secs(120), |line| line.contains(ready).then_some(())).is_some() {
            return (server, port);
        }
        let words = server.last_words(50);
        assert!(words.contains("already in use"), "{words}");
    }
}

impl Database {
    pub fn start() -> Database {
        let folder = tempfile::tempdir().unwrap();
        let made = as_owner("sh", folder.path()).args(["-c", SET_UP]).arg(programs()).output().unwrap();
        assert!(made.status.success(), "{}", said(&made));
        let (server, port) = listening("ready to accept", |port| {
            let mut postgres = as_owner(programs().join("postgres"), folder.path());
            postgres.args(["-D", "data", "-F", "-l", "-h", "127.0.0.1", "-p", &port.to_string(), "-k"]);
            postgres.arg(folder.path());
            postgres
        });
        let database = Database { server, port, folder };
        let user = |name| format!("CREATE USER {name} PASSWORD '{PASSWORD}'; GRANT CREATE ON SCHEMA public TO {name};");
        database.ask(&(user("team") + &user("hosted")));
        database
    }

    pub fn url(&self, user: &str) -> String {
        format!("postgres://{user}:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// The path of one of its certificates.
    pub fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    /// Puts pgbouncer in front of it, in transaction mode and with TLS, and gives the URL of the user `team` there.
    /// It forgets a connection's state after every transaction, so a named statement is lost for certain.
    pub fn pooler(&self) -> (Process, String) {
        std::fs::write(self.file("users.txt"), format!("\"team\" \"{PASSWORD}\"\n")).unwrap();
        let (pooler, port) = listening("process up", |port| {
            let config = format!(
                "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
                 listen_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users.txt\n\
                 pool_mode = transaction\ndefault_pool_size = 2\nserver_reset_query_always = 1\n\
                 client_tls_sslmode = require\nclient_tls_key_file = data/server.key\n\
                 client_tls_cert_file = data/server.crt\n",
                self.port
            );
            std::fs::write(self.file("pgbouncer.ini"), config).unwrap();
            let mut pgbouncer = as_owner("/usr/sbin/pgbouncer", self.folder.path());
            pgbouncer.arg("pgbouncer.ini");
            pgbouncer
        });
        (pooler, format!("postgresql://team:{PASSWORD}@127.0.0.1:{port}/postgres"))
    }

    pub fn ask(&self, sql: &str) -> String {
        let mut psql = Command::new(programs().join("psql"));
        psql.args(["-XAt", "-U", "admin", "-d", "postgres", "-p", &self.port.to_string(), "-c", sql, "-h"]);
        let output = psql.arg(self.folder.path()).output().unwrap();
        assert!(output.status.success(), "{}", said(&output));
        said(&output).trim().to_owned()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.server.stop(Duration::from_secs(10));
    }
}

pub const SECRET_KEY: &str = "s3-zq/secret+key";

/// MinIO, with a private bucket called `evidence`.
pub struct Bucket {
    _server: Process,
    port: u16,
    _folder: Scratch,
}

impl Bucket {
    pub fn start() -> Bucket {
        let (program, folder) = (repository().join("target/tools/minio/bin/minio"), Scratch::new().unwrap());
        assert!(program.exists(), "`scripts/servers minio` installs MinIO");
        let (server, port) = listening("API: http://127.0.0.1", |port| {
            let mut minio = Command::new(&program);
            minio.args(["server", "--address", &format!("127.0.0.1:{port}"), "data"]).current_dir(folder.path());
            minio.env_clear().env("HOME", folder.path()).env("MINIO_ROOT_USER", "team");
            minio.env("MINIO_ROOT_PASSWORD", SECRET_KEY);
            minio.envs(["MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"].map(|name| (name, "off")));
            minio
        });
        let bucket = Bucket { _server: server, port, _folder: folder };
        wait_until("the bucket is made", || bucket.ask("PUT", "", "").0 == 200);
        bucket
    }

    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// A project whose runs go to this bucket and to `database`.
    pub fn joined_by(&self, project: Project, database: &Database) -> Project {
        let project = project.with(URL, database.url("team")).with("UIPROOF_S3_ENDPOINT", self.endpoint());
        let project = project.with("UIPROOF_S3_BUCKET", "evidence").with("UIPROOF_S3_ACCESS_KEY_ID", "team");
        project.with("UIPROOF_S3_SECRET_ACCESS_KEY", SECRET_KEY)
    }

    /// The status and the answer for a path in the bucket. curl signs the request, and shares no code with uiproof.
    pub fn ask(&self, method: &str, path: &str, body: &str) -> (u16, Vec<u8>) {
        let mut curl = Command::new("curl");
        curl.args(["--disable", "--silent", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3", "--user"]);
        curl.arg(format!("team:{SECRET_KEY}")).args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
        curl.args(["--request", method, "--data-raw", body, "--write-out", "%{stderr}%{http_code}"]);
        let output = curl.arg(format!("{}/evidence{path}", self.endpoint())).output().unwrap();
        (String::from_utf8_lossy(&output.stderr).parse().unwrap(), output.stdout)
    }

    /// The name of each object, with the time at which it was written.
    pub fn objects(&self) -> Vec<String> {
        let listing = String::from_utf8(self.ask("GET", "", "").1).unwrap();
        listing.split("<Key>").skip(1).map(|entry| entry.split("<ETag>").next().unwrap().to_owned()).collect()
    }
}
