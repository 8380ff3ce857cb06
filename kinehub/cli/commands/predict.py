from kinehub.cli.app import (
    AsJson,
    DatasetName,
    ModelName,
    Source,
    Split,
    app,
    choose_split,
    open_model,
    open_splits,
    print_json,
    print_table,
)


@app.command()
def predict(
    model: ModelName, dataset: DatasetName, split: Split = None, source: Source = None, as_json: AsJson = False
) -> None:
    """Label each clip, or call it unfamiliar if it is unlike all that the model was trained on."""
    from kinehub import analysis
    from kinehub.zoo.classifier import require_classifier

    rows = analysis.label(require_classifier(open_model(model)), choose_split(open_splits(dataset, source), split))
    (print_json if as_json else print_table)(rows.to_dicts())
