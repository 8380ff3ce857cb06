"""The rules by which `Segment` finds pieces. Most map a `Track` to spans: pieces × (start, end) in frames."""
