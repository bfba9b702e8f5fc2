//! Reads the subject of a certificate request.
//!
//! Kubernetes signs what its own parser reads. Lenient parsers differ in what they skip, so anything that could
//! be read in two ways is refused here, and every byte of the subject is accounted for.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use x509_parser::certification_request::X509CertificationRequest;
use x509_parser::extensions::ParsedExtension;
use x509_parser::prelude::FromDer;
use yasna::tags::{TAG_IA5STRING, TAG_PRINTABLESTRING, TAG_UTF8STRING};

#[derive(Debug, Default, PartialEq)]
pub struct Subject {
    pub names: Vec<String>,
    pub groups: Vec<String>,
}

pub fn subject(pem: &[u8]) -> Result<Subject, &'static str> {
    let der = only_block(pem).ok_or("it is not exactly one PEM certificate request")?;
    let Ok(([], request)) = X509CertificationRequest::from_der(&der) else {
        return Err("its DER cannot be read");
    };
    request.verify_signature().map_err(|_| "it is not signed by its own key")?;
    let mut extensions = request.requested_extensions().into_iter().flatten();
    if extensions.any(|extension| matches!(extension, ParsedExtension::SubjectAlternativeName(_))) {
        return Err("it asks for alternative names");
    }
    read_name(request.certification_request_info.subject.as_raw())
}

fn only_block(pem: &[u8]) -> Option<Vec<u8>> {
    let lines: Vec<_> = std::str::from_utf8(pem).ok()?.trim_ascii().lines().collect();
    match &lines[..] {
        ["-----BEGIN CERTIFICATE REQUEST-----", body @ .., "-----END CERTIFICATE REQUEST-----"] => {
            STANDARD.decode(body.concat()).ok()
        }
        _ => None,
    }
}

fn read_name(der: &[u8]) -> Result<Subject, &'static str> {
    // BER, because not every writer sorts a set.
    let sets = yasna::parse_ber(der, |name| {
        name.collect_sequence_of(|set| {
            set.collect_set_of(|attribute| {
                attribute.read_sequence(|pair| Ok((pair.next().read_oid()?, pair.next().read_tagged_der()?)))
            })
        })
    });
    let mut subject = Subject::default();
    for (oid, value) in sets.map_err(|_| "its subject cannot be read")?.into_iter().flatten() {
        let is_text = [TAG_UTF8STRING, TAG_PRINTABLESTRING, TAG_IA5STRING].contains(&value.tag())
            && value.pcbit() == yasna::PCBit::Primitive;
        let text = String::from_utf8(value.value().to_vec())
            .ok()
            .filter(|_| is_text)
            .ok_or("its subject is not text")?;
        match oid.components()[..] {
            [2, 5, 4, 3] => subject.names.push(text),
            [2, 5, 4, 10] => subject.groups.push(text),
            [2, 5, 4, _] => {}
            // One of them would give the user a UID of its choice.
            _ => return Err("its subject has an attribute that is not a standard part of a name"),
        }
    }
    Ok(subject)
}

#[cfg(test)]
mod tests {
    use rcgen::{CertificateParams, KeyPair};
    use yasna::models::ObjectIdentifier;

    use super::*;

    /// Each set is a list of attributes, given as the last number of the OID and the text.
    fn name(sets: &[&[(u64, &str)]]) -> Vec<u8> {
        yasna::construct_der(|der| {
            der.write_sequence(|name| {
                for attributes in sets {
                    name.next().write_set_of(|set| {
                        for (kind, text) in *attributes {
                            set.next().write_sequence(|pair| {
                                pair.next().write_oid(&ObjectIdentifier::from_slice(&[2, 5, 4, *kind]));
                                pair.next().write_utf8_string(text);
                            });
                        }
                    });
                }
            });
        })
    }

    #[test]
    fn groups_that_share_a_set_and_a_long_name_are_all_read() {
        let long = "n".repeat(200);
        let read = read_name(&name(&[&[(10, "a"), (10, "b")], &[(3, &long)]])).unwrap();
        assert_eq!(read, Subject { names: vec![long], groups: vec!["a".into(), "b".into()] });
    }

    #[test]
    fn nothing_hides_behind_an_empty_set() {
        let read = read_name(&name(&[&[(3, "own")], &[], &[(10, "admins")], &[(3, "other")]])).unwrap();
        assert_eq!((read.names.len(), &read.groups[..]), (2, &["admins".to_owned()][..]));
    }

    #[test]
    fn nothing_hides_behind_a_first_block() {
        let honest = CertificateParams::default()
            .serialize_request(&KeyPair::generate().unwrap())
            .unwrap()
            .pem()
            .unwrap();
        assert!(
            subject(honest.as_bytes()).is_ok() && subject(honest.replace('\n', "\r\n").as_bytes()).is_ok()
        );
        let mislabelled = honest.replace("END CERTIFICATE REQUEST", "END X");
        for two in [format!("{mislabelled}{honest}"), format!("{honest}{honest}"), format!("text\n{honest}")]
        {
            assert_eq!(subject(two.as_bytes()), Err("it is not exactly one PEM certificate request"));
        }
    }
}
