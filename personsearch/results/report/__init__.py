"""A folder of plain files that shows who is in a collection, in any browser and with no network."""
