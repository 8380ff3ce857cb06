import pytest

from kinehub.perception.questions import asks_for_other


@pytest.mark.parametrize(
    ("question", "asked", "other"),
    [
        ("Which movement is gentler?", "gentle", "abrupt"),
        ("Which dot moves more GENTLY?", "gentle", "abrupt"),
        ("Which is less abrupt?", "gentle", "abrupt"),
        ("Which one isn't so abrupt?", "gentle", "abrupt"),
        ("Which is gentle rather than abrupt?", "gentle", "abrupt"),
        ("One is abrupt and one is gentle. Which is the gentle one?", "gentle", "abrupt"),
        ("Of abrupt and gentle, which is gentle?", "gentle", "abrupt"),
        ("Pick the gentlest video", "gentle", "abrupt"),
        ("Which box is heavier?", "heavy", "light"),
        ("Who is running?", "run", "walk"),
        ("Who runs?", "running", "walking"),
        ("Who looks sadder?", "sad", "happy"),
        ("Who looks unhappy?", "unhappy", "happy"),
        ("Which is a squat?", "deep_squat", "side-lunge"),
        ("Which walk is faster?", "walk fast", "walk"),
        ("Which is sit to stand?", "sit to stand", "stand to sit"),
        ("Which is a movement of type B?", "B", "A"),
        ("Welche Bewegung ist sanfter?", "sanft", "grob"),
        ("Which figure is upside down?", "inverted", "intact"),
        ("Which is not scrambled?", "intact", "scrambled+inverted"),
    ],
)
def test_the_label_that_a_question_asks_for(question, asked, other):
    assert asks_for_other(question, other, asked)
    assert not asks_for_other(question, asked, other)


@pytest.mark.parametrize("question", ["", "Which is nicer?", "Which movement do you prefer?", "Which is a rung?"])
@pytest.mark.parametrize("labels", [("run", "move"), ("move", "run"), ("+", "-")])
def test_a_question_that_names_neither_label_stands(question, labels):
    assert not asks_for_other(question, *labels)
