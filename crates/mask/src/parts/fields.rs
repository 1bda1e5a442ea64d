//! Reads the named values out of JSON, YAML, TOML, INI, XML, .env, netrc, queries and connection strings.
//!
//! One lenient reader serves them all. Nobody says which format a secret has, a file with a syntax error still holds
//! its credentials, and a parser would leave unwiped copies of them behind.

use super::cursor::{CDATA, Cursor, Scalar};
use super::{line, pem, private_key};
use crate::sort::{Name, is_option, names_collection};

const ANNOUNCERS: [&str; 5] = ["name", "key", "label", "ParameterKey", "OptionName"];
const ANNOUNCED: [&str; 3] = ["value", "string", "ParameterValue"];
/// XML elements whose `key` attribute holds a name, and not a key.
const ENTRIES: [&str; 6] = ["entry", "param", "parameter", "prop", "property", "setting"];

pub struct Field<'a> {
    /// None for a line or an item that stands alone.
    pub name: Option<Name>,
    /// The name of the list, table or block that it is in.
    pub within: Option<Name>,
    /// Tells that table or block from the others, if it is one login's and this may be an option in it.
    pub record: Option<usize>,
    pub value: Scalar<'a>,
    pub in_comment: bool,
}

pub fn read(text: &[u8]) -> Vec<Field<'_>> {
    let mut reader = Reader { cursor: Cursor::new(text), ..Reader::default() };
    while !reader.cursor.rest().is_empty() {
        reader.line();
    }
    reader.fields
}

#[derive(Default)]
struct Reader<'a> {
    cursor: Cursor<'a>,
    /// Each bracket that is open.
    brackets: Vec<Group>,
    /// Each block that is open, with its indentation.
    blocks: Vec<(usize, Group)>,
    /// What the last heading, such as INI's `[passwords]`, began.
    section: Group,
    /// The name of the XML element whose tag is open.
    tag: Option<&'a [u8]>,
    announced: Option<Announced>,
    indentation: usize,
    in_comment: bool,
    /// Set while lines that are commented out are read.
    before_comment: Option<Place>,
    fields: Vec<Field<'a>>,
}

/// Fields that stand side by side.
#[derive(Clone, Copy, Default)]
struct Group {
    name: Option<Name>,
    /// How much of the text was left at its start, if it is one login's.
    record: Option<usize>,
}

/// A field such as `name`, which holds the name of a later one such as `value`.
#[derive(Clone, Copy)]
struct Announced {
    name: Name,
    /// Its place among the fields.
    field: usize,
    /// How many brackets and blocks it is in. It names only a field beside it.
    depth: usize,
    /// It is an attribute of the tag that is open, and so names that element's text.
    is_attribute: bool,
}

/// Where the reader is in the structure, which a comment must leave as it was.
struct Place {
    brackets: usize,
    blocks: usize,
    announced: Option<Announced>,
}

impl<'a> Reader<'a> {
    fn line(&mut self) {
        self.indentation = self.cursor.skip_indentation();
        self.in_comment = [&b"#"[..], b";", b"//"].iter().any(|mark| self.cursor.skip(mark));
        if self.in_comment {
            let place = Place { brackets: self.brackets.len(), blocks: self.blocks.len(), announced: self.announced };
            self.before_comment.get_or_insert(place);
        } else if !self.cursor.line().is_empty() {
            self.leave_comment();
            self.blocks.truncate(self.blocks.partition_point(|&(opened_at, _)| opened_at < self.indentation));
            self.forget_announcement_within();
            if let Some(heading) = self.cursor.heading().filter(|_| self.depth() == 0) {
                self.start_section(heading);
            }
        }
        if self.cursor.starts_netrc_entry() {
            let words: Vec<_> = self.cursor.take_words().collect();
            for [name, value] in words.array_windows() {
                if matches!(name.text, b"password" | b"account") {
                    self.add(Some(Name::Secret), *value);
                }
            }
        }
        let mut first = true;
        while !self.cursor.skip(b"\n") && !self.cursor.rest().is_empty() {
            self.item(&mut first);
        }
    }

    /// Only the heading of a collection names its fields. `[auth]` and `[profile secrets-admin]` hold settings too.
    fn start_section(&mut self, heading: &'a [u8]) {
        (self.section, self.announced) = (Group::default(), None);
        let is_name = heading.iter().all(|byte| byte.is_ascii_alphanumeric() || b" _-.".contains(byte));
        if is_name && !heading.starts_with(b"profile ") && names_collection(heading) {
            // `[[api_keys]]` begins one item of a list.
            let is_item = self.cursor.rest().starts_with(b"[[");
            self.section = Group { name: Some(Name::read(heading)), record: is_item.then(|| self.new_record()) };
            self.cursor.advance(heading.len() + 2 + usize::from(is_item));
        }
    }

    fn leave_comment(&mut self) {
        if let Some(place) = self.before_comment.take() {
            self.brackets.truncate(place.brackets);
            self.blocks.truncate(place.blocks);
            self.announced = place.announced;
        }
    }

    fn item(&mut self, first: &mut bool) {
        // A key is one value, wherever its lines stand.
        if let Some((_, length)) = pem::block(self.cursor.rest()).filter(|&(body, _)| private_key::is_one(body)) {
            self.add(Some(Name::Secret), Scalar::bare(&self.cursor.rest()[..length]));
            return self.cursor.advance(length);
        }
        if let Some(length) = pem::public_length(self.cursor.rest()) {
            return self.cursor.advance(length);
        }
        match self.cursor.rest() {
            [b' ' | b'\t' | b'\r' | b',' | b';' | b'&', ..] => self.cursor.advance(1),
            [b'{' | b'[', ..] => {
                self.announced = None;
                let list = self.group();
                self.open_bracket(Group { record: list.record.map(|_| self.new_record()), ..list });
            }
            [b'}' | b']', ..] => {
                if self.before_comment.as_ref().is_none_or(|place| place.brackets < self.brackets.len()) {
                    self.brackets.pop();
                }
                self.forget_announcement_within();
                self.cursor.advance(1);
            }
            rest if rest.starts_with(b"<?php") => self.cursor.advance(5),
            rest if rest.starts_with(b"<!--") => self.comment(),
            rest if rest.starts_with(CDATA) => {
                let text = self.cursor.take_element_text();
                self.add(None, text);
            }
            [b'<', b'/' | b'?' | b'!', ..] => self.cursor.skip_tag(),
            [b'<', letter, ..] if letter.is_ascii_alphabetic() => self.tag = Some(self.cursor.take_tag()),
            [b'/', b'>', ..] | [b'>', ..] if let Some(tag) = self.tag.take() => self.element_text(tag),
            _ => match self.cursor.take_name() {
                Some(name) => self.value(name, std::mem::take(first)),
                None => self.lone_value(),
            },
        }
    }

    fn value(&mut self, spelling: &'a [u8], first_on_line: bool) {
        let name = self.name_for(spelling, false);
        // A table may have tokens for its keys.
        self.fields.push(Field {
            name: None,
            within: None,
            record: None,
            value: Scalar::bare(spelling),
            in_comment: true,
        });
        if self.cursor.opens_bracket() {
            return self.open_bracket(self.new_group(spelling, name));
        }
        if self.cursor.skip_block_opening() {
            return self.blocks.push((self.indentation, self.new_group(spelling, name)));
        }
        let whole_line = (first_on_line && self.brackets.is_empty()).then(|| self.cursor.line());
        self.cursor.skip_annotation();
        let value = self.cursor.take_quoted().unwrap_or_else(|| self.cursor.take_bare(!self.brackets.is_empty()));
        // What looked like a comment or the next pair may be more of a password.
        if let Some(line) = whole_line.filter(|&line| name.is_secret() && value.quote.is_none() && line != value.text) {
            self.add(Some(name), Scalar::bare(line));
        }
        self.add_named(spelling, name, value);
    }

    fn element_text(&mut self, tag: &[u8]) {
        self.cursor.skip_tag();
        let text = self.cursor.take_element_text();
        let has_attribute = self.announced.as_mut().is_some_and(|it| std::mem::take(&mut it.is_attribute));
        if !text.text.is_empty() {
            let name = self.name_for(tag, has_attribute);
            self.add_named(tag, name, text);
        }
    }

    /// What a field is called: as it is spelled, or as an earlier one has announced.
    fn name_for(&mut self, spelling: &[u8], is_announced: bool) -> Name {
        let (own, depth) = (Name::read(spelling), self.depth());
        let is_meant = !own.is_secret() && (is_announced || is_among(&ANNOUNCED, spelling));
        let Some(announced) = self.announced.take_if(|it| is_meant && it.depth == depth) else { return own };
        // So that one held a name, even if it is called `key`.
        if let name @ Some(Name::Secret | Name::Qualified) = &mut self.fields[announced.field].name {
            *name = Some(Name::Neutral);
        }
        announced.name
    }

    fn add_named(&mut self, spelling: &[u8], name: Name, value: Scalar<'a>) {
        // Only a credential's name reaches past other fields, and no label takes its place.
        self.announced.take_if(|it| !it.name.is_secret());
        let (field, depth) = (self.fields.len(), self.depth());
        let is_free = self.announced.is_none() || !is_among(&["label"], spelling);
        if is_free && is_among(&ANNOUNCERS, spelling) {
            let is_attribute = self.tag.is_some_and(|tag| is_among(&ENTRIES, tag) || is_among(&["name"], spelling));
            self.announced = Some(Announced { name: Name::read(value.text), field, depth, is_attribute });
        }
        self.add(Some(name), value);
        if is_among(&ANNOUNCED, spelling) {
            self.fields[field].record = None;
        }
        // `# TODO: rotate` is prose, and no field that was commented out.
        if self.in_comment && spelling.first().is_some_and(u8::is_ascii_uppercase) && is_option(value.text) {
            self.fields[field].within = None;
        }
    }

    fn depth(&self) -> usize {
        self.brackets.len() + self.blocks.len()
    }

    /// Once the bracket or the block that it was in has ended.
    fn forget_announcement_within(&mut self) {
        let depth = self.depth();
        self.announced.take_if(|announced| announced.depth > depth);
    }

    fn comment(&mut self) {
        let fields = read(self.cursor.take_comment());
        self.fields.extend(fields.into_iter().map(|field| Field { in_comment: true, ..field }));
    }

    fn lone_value(&mut self) {
        if let Some(value) = self.cursor.take_quoted() {
            let is_credential =
                self.fields.last().is_some_and(|last| line::follows_option(last.value.text, value.text));
            self.add(is_credential.then_some(Name::Secret), value);
        } else if self.brackets.is_empty() && self.tag.is_none() {
            let line = self.cursor.take_line();
            let is_opening =
                matches!(line.text, [word @ .., b' ', b'[' | b'{'] if word.iter().all(u8::is_ascii_alphabetic));
            // A line such as `return [` says no more than a comment does.
            self.in_comment |= is_opening;
            self.add(None, line);
        } else {
            let value = self.cursor.take_bare(true);
            self.add(Some(Name::Neutral), value);
        }
    }

    fn open_bracket(&mut self, group: Group) {
        self.brackets.push(group);
        self.cursor.advance(1);
    }

    fn new_group(&self, spelling: &[u8], name: Name) -> Group {
        let is_login = name == Name::Secret && !names_collection(spelling);
        Group { name: Some(name), record: is_login.then(|| self.new_record()) }
    }

    fn new_record(&self) -> usize {
        self.cursor.rest().len()
    }

    fn group(&self) -> Group {
        *self.brackets.last().or(self.blocks.last().map(|(_, group)| group)).unwrap_or(&self.section)
    }

    fn add(&mut self, name: Option<Name>, value: Scalar<'a>) {
        let Group { name: within, record } = self.group();
        self.fields.push(Field { name, within, record, value, in_comment: self.in_comment });
    }
}

fn is_among(words: &[&str], spelling: &[u8]) -> bool {
    words.iter().any(|word| spelling.eq_ignore_ascii_case(word.as_bytes()))
}
