//! The certificate authority of one control plane.

use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose,
    IsCa, KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256, date_time_ymd,
};

/// A certificate and its key, in PEM.
pub struct Pair {
    pub certificate: String,
    pub key: String,
}

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new(name: &str) -> anyhow::Result<Self> {
        let mut params = named(name, None)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        Ok(Self(CertifiedIssuer::self_signed(params, new_key()?)?))
    }

    pub fn own(&self) -> Pair {
        Pair { certificate: self.0.pem(), key: self.0.key().serialize_pem() }
    }

    pub fn server(&self) -> anyhow::Result<Pair> {
        self.issue(named("kube-apiserver", None)?, ExtendedKeyUsagePurpose::ServerAuth)
    }

    pub fn client(&self, user: &str, group: &str) -> anyhow::Result<Pair> {
        self.issue(named(user, Some(group))?, ExtendedKeyUsagePurpose::ClientAuth)
    }

    /// For both ends of a connection, under these host names and addresses only.
    pub fn peer(&self, hosts: &[String]) -> anyhow::Result<Pair> {
        let (key, mut params) = (new_key()?, named("peer", None)?);
        params.subject_alt_names = CertificateParams::new(hosts)?.subject_alt_names;
        params.extended_key_usages =
            vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        Ok(Pair { certificate: params.signed_by(&key, &self.0)?.pem(), key: key.serialize_pem() })
    }

    /// A client certificate that is very old and has this long left, so that it is due for renewal.
    pub fn aged_client(&self, user: &str, group: &str, left: Duration) -> anyhow::Result<Pair> {
        let mut params = named(user, Some(group))?;
        params.not_after = date_time_ymd(1970, 1, 1) + SystemTime::UNIX_EPOCH.elapsed()? + left;
        self.issue(params, ExtendedKeyUsagePurpose::ClientAuth)
    }

    fn issue(&self, mut params: CertificateParams, usage: ExtendedKeyUsagePurpose) -> anyhow::Result<Pair> {
        let key = new_key()?;
        params.extended_key_usages = vec![usage];
        Ok(Pair { certificate: params.signed_by(&key, &self.0)?.pem(), key: key.serialize_pem() })
    }
}

/// A certificate request in PEM, for a key that is thrown away.
pub fn signing_request(user: &str, group: &str) -> anyhow::Result<String> {
    let mut params = named(user, Some(group))?;
    params.subject_alt_names.clear();
    Ok(params.serialize_request(&new_key()?)?.pem()?)
}

/// The API server checks a client's certificate on every request, and is far slower at rcgen's default of P-384.
pub(crate) fn new_key() -> anyhow::Result<KeyPair> {
    Ok(KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?)
}

fn named(name: &str, group: Option<&str>) -> anyhow::Result<CertificateParams> {
    let mut params = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    if let Some(group) = group {
        params.distinguished_name.push(DnType::OrganizationName, group);
    }
    Ok(params)
}
