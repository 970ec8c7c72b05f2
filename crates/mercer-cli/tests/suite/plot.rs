//! `mercer plot`.

use crate::harness::Folder;

/// The picture of a model of `data` that was fitted with `options`.
fn picture(folder: &Folder, data: &str, options: &str) -> String {
    folder.ok(&format!("fit {data} {options} -o m"));
    folder.ok(&format!("plot m {data} -o -")).stdout
}

fn has_text(svg: &str, text: &str) -> bool {
    svg.lines().any(|line| line == text)
}

/// The value of `attribute` in the line that draws a shape.
fn attribute<'a>(shape: &'a str, attribute: &str) -> &'a str {
    shape.split_once(&format!(" {attribute}=\"")).unwrap().1.split('"').next().unwrap()
}

fn shapes<'a>(svg: &'a str, tag: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
    svg.lines().filter(move |line| line.starts_with(tag))
}

#[test]
fn two_features_show_each_point_on_its_own_region_and_ring_the_support_vectors() {
    let folder = Folder::new();
    folder.write("in.csv", "wide,high,y\n0,0,a\n1,10,a\n2,5,a\n8,5,b\n9,0,b\n10,10,b\n");
    let svg = picture(&folder, "in.csv", "--target y --kernel linear -C 100");
    assert!(["Decision regions", "wide", "high", "a", "b"].iter().all(|text| has_text(&svg, text)));

    let number = |shape: &str, name: &str| attribute(shape, name).parse::<i32>().unwrap();
    let shade_under = |dot: &str| {
        let spans = |cell: &str, start, size, at| {
            (0..number(cell, size)).contains(&(number(dot, at) - number(cell, start)))
        };
        let covers =
            |cell: &&str| spans(cell, "x", "width", "cx") && spans(cell, "y", "height", "cy");
        attribute(shapes(&svg, "<rect").rfind(covers).unwrap(), "fill")
    };
    let circles = Vec::from_iter(shapes(&svg, "<circle"));
    let (dots, rings) = (&circles[..6], &circles[6..8]);
    let shades = Vec::from_iter(dots.iter().map(|dot| shade_under(dot)));
    assert_eq!(shades, [["#CCE3F0"; 3], ["#FAECCC"; 3]].concat());
    for (ring, dot) in rings.iter().zip(&dots[2..4]) {
        assert_eq!((attribute(ring, "fill"), number(ring, "cx")), ("none", number(dot, "cx")));
    }
}

#[test]
fn more_features_show_principal_components_and_a_regressor_its_errors() {
    let folder = Folder::with_penguins();
    let classes = picture(&folder, "penguins.csv", "--target species --kernel 'rbf(0.1)' -C 1");
    assert!(has_text(&classes, "component 2") && has_text(&classes, "Gentoo"));

    let options = "--target body_mass_g --kernel 'rbf(0.1)' -C 1 --epsilon 50";
    let values = picture(&folder, "penguins.csv", options);
    assert!(has_text(&values, "Predicted against actual body_mass_g"));
    assert_eq!(shapes(&values, "<circle").count(), 342);
}

#[test]
fn text_stays_text() {
    let folder = Folder::new();
    folder.write("in.csv", "<script>x</script>,R&D,y\n0,0,<b>\n1,1,a\u{1}b\n");
    let svg = picture(&folder, "in.csv", "--target y --raw");
    for text in ["&lt;script&gt;x&lt;/script&gt;", "R&amp;D", "&lt;b&gt;", "a b"] {
        assert!(has_text(&svg, text), "{text}");
    }
}

#[test]
fn awkward_ranges_are_drawn_or_refused() {
    let folder = Folder::new();
    for rows in ["0,7,a\n1,7,b", "1e-300,1e15,a\n2e-300,1e15,b", "1700000000,0,a\n1700000001,1,b"] {
        folder.write("in.csv", format!("u,v,y\n{rows}\n"));
        let svg = picture(&folder, "in.csv", "--target y --raw --kernel 'rbf(1)'");
        assert!(has_text(&svg, "Decision regions") && !svg.contains("NaN"));
    }
    folder.write("in.csv", "u,v,y\n-1e308,0,a\n1e308,1,b\n");
    folder.run("plot m in.csv -o out.svg").fails(1, &["too large"]);
}

#[test]
fn the_heat_map_has_a_cell_for_each_trial_and_is_darkest_at_the_best() {
    let folder = Folder::with_penguins();
    folder.ok("fit penguins.csv --target body_mass_g --model ridge -o m");
    let grid = folder.ok("inspect m --json").json()["grid"].take();
    let trials = grid["trials"].as_array().unwrap();
    let least = trials.iter().map(|it| it["score"].as_f64().unwrap()).fold(f64::MAX, f64::min);

    let svg = folder.ok("plot m --tuning -o -").stdout;
    assert!(has_text(&svg, "Cross-validated rmse") && has_text(&svg, "lambda"));
    // The others are the page and the key's two.
    assert_eq!(shapes(&svg, "<rect").count(), trials.len() + 3);
    let darkest = svg.lines().skip_while(|line| !line.contains("fill=\"#0072B2\"")).nth(2);
    assert_eq!(darkest, Some(&*format!("{least:.0}")));

    folder.ok("fit penguins.csv --target species --no-tune -o m");
    folder.run("plot m --tuning -o -").fails(2, &["tuned"]);
    folder.run("plot m -o -").fails(2, &["<DATA>"]);
}
