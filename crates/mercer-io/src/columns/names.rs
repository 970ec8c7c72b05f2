//! What a heading says about a column of whole numbers.

/// Whether the numbers name things, such as customers or postal districts, and measure nothing.
pub(super) fn names_a_code(name: &str) -> bool {
    let codes = ["zip", "zipcode", "postcode", "postalcode", "plz", "fips", "phonenumber"];
    let owners = ["row", "user", "customer", "client", "patient", "order", "product", "item"];
    let words = words(name);
    let (joined, is_id) =
        (words.concat(), |word: Option<&String>| word.is_some_and(|it| it == "id"));
    is_id(words.first())
        || is_id(words.last())
        || (0..words.len()).any(|first| codes.contains(&words[first..].concat().as_str()))
        || joined.strip_suffix("id").is_some_and(|owner| owners.contains(&owner))
        || joined == "phone"
}

/// Whether the numbers may count the rows. pandas and R make up the headings of such columns.
pub(super) fn names_a_counter(name: &str) -> bool {
    let counters = [
        "case", "idx", "index", "key", "no", "nr", "num", "number", "obs", "record", "row",
        "rownames", "serial", "sno",
    ];
    words(name).last().is_some_and(|last| counters.contains(&last.as_str()))
        || name.starts_with("Unnamed: ")
        || ["#", "...1"].contains(&name)
}

/// The words of `row_id`, `Sample Number` or `PassengerId`, in lower case.
fn words(name: &str) -> Vec<String> {
    let letters = Vec::from_iter(name.chars());
    let words = letters.split(|letter| !letter.is_alphanumeric());
    let humps =
        words.flat_map(|word| word.chunk_by(|a, b| !(a.is_lowercase() && b.is_uppercase())));
    humps.map(|hump| String::from_iter(hump).to_lowercase()).collect()
}
