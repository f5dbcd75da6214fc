use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::Role;
use crate::tokens::Tokens;

pub(crate) fn token(tokens: &Tokens, role: Role) -> String {
    json!(tokens.secrets())[json!(role).as_str().unwrap()].as_str().unwrap().into()
}

#[test]
fn tokens_last_in_a_private_file_until_they_are_renewed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/tokens.json");
    let open = || Tokens::open(file.clone()).unwrap();
    let first = open();
    let held = Role::ALL.map(|role| token(&first, role));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(held.each_ref().map(|token| open().role_of(token)), Role::ALL.map(Some));
    for near in ["", &held[0][1..], &held[0][..47], &format!("{}0", held[0])] {
        assert_eq!(first.role_of(near), None);
    }

    first.renew(&[Role::Kiosk]).unwrap();
    for tokens in [&first, &open()] {
        let roles = held.each_ref().map(|token| tokens.role_of(token));
        assert_eq!(roles, [Some(Role::Owner), None, Some(Role::Client)]);
        assert_eq!(tokens.role_of(&token(&first, Role::Kiosk)), Some(Role::Kiosk));
    }
}

#[test]
fn a_damaged_file_is_replaced_and_a_newer_one_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tokens.json");
    let weak = json!({"version": 1, "owner": "", "kiosk": "a", "client": "b"}).to_string();
    for (text, is_kept) in
        [("", false), ("{\"ver", false), (&weak, false), ("{\"version\":2}", true)]
    {
        fs::write(&file, text).unwrap();
        let tokens = Tokens::open(file.clone()).unwrap();
        assert_eq!(tokens.role_of(""), None);
        assert_eq!(tokens.role_of(&token(&tokens, Role::Owner)), Some(Role::Owner));
        assert_eq!(fs::read_to_string(&file).unwrap() == text, is_kept, "{text}");
    }
}

#[test]
fn tokens_that_cannot_be_written_work_for_this_run() {
    let not_a_folder = tempfile::NamedTempFile::new().unwrap();
    let tokens = Tokens::open(not_a_folder.path().join("tokens.json")).unwrap();
    let owner = token(&tokens, Role::Owner);
    assert!(tokens.renew(&Role::ALL).unwrap_err().contains("old tokens still work"));
    assert_eq!(tokens.role_of(&owner), Some(Role::Owner));
}
