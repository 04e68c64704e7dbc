//! Gitea, over HTTPS with a self-signed certificate: a suite as a team would write it, with data seeded through the
//! app's API and one sign-in for the whole run.

mod access;
mod fixtures;
mod issues;
