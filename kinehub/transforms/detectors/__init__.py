"""The rules by which `Segment` finds pieces. Each maps a `Track` to spans: pieces × (start, end) in frames."""
