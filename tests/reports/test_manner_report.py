import pytest


@pytest.mark.slow
def test_the_page_shows_the_figures_of_its_tables(cli, browser, tmp_path):
    options = ["--folds", 2, "--shuffles", 1, "--epochs", 1, "--classifiers", "arima,cnn", "--generators", "cvae"]
    cli("report", "manner", "demo-reaches", "--out", tmp_path / "m.html", *options)
    assert len((tmp_path / "m-classifiers.csv").read_text().splitlines()) == 1 + 2 * 3
    assert [row.split(",")[0] for row in (tmp_path / "m-generators.csv").read_text().split()[1:]] == ["real", "cvae"]
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "m.html").as_uri())
    assert (page.locator(".js-plotly-plot").count(), errors) == (4, [])
    text = page.inner_text("body")
    assert "100 synthetic profiles" in text
    assert "Epochs were set to 1" in text
    tstr = float((tmp_path / "m-generators.csv").read_text().split()[1].split(",")[4])
    assert float(page.locator("tr", has_text="real").first.locator("td").nth(4).inner_text()) == round(100 * tstr)
    assert "Did you mean 'flow'" in cli("report", "manner", "demo-reaches", "--generators", "flw", fails=True)
    assert "Profile(point)" in cli("report", "manner", "demo-exercises", fails=True)
