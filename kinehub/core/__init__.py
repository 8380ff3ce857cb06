"""The data model: clips, joints, the Arrow schema, folds and the batch runner."""
