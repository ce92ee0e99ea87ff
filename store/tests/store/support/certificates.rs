//! Certificates for servers that speak TLS, made with openssl.

use std::process::Command;

use tempfile::TempDir;

/// `ca.pem` has signed `leaf.pem`, and `stranger.pem` has not.
pub struct Certificates(TempDir);

impl Certificates {
    /// The leaf is for `subject`, such as `IP:127.0.0.1`.
    pub fn issue(subject: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let leaf = format!(
            "-CA ca.pem -CAkey ca.key -addext subjectAltName={subject} -addext basicConstraints=CA:FALSE"
        );
        for (name, terms) in [("ca", ""), ("stranger", ""), ("leaf", &leaf)] {
            let line = format!(
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN={name} \
                 -keyout {name}.key -out {name}.pem {terms}"
            );
            let openssl = Command::new("openssl")
                .args(line.split_whitespace())
                .current_dir(&directory)
                .output();
            assert!(openssl.unwrap().status.success());
        }
        Self(directory)
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn redis_settings(&self, port: u16) -> String {
        let [certificate, key, authority] =
            ["leaf.pem", "leaf.key", "ca.pem"].map(|name| self.path(name));
        format!(
            "tls-port {port}\ntls-cert-file \"{certificate}\"\ntls-key-file \"{key}\"\ntls-ca-cert-file \"{authority}\""
        )
    }
}
