from personsearch.retrieval.space import Space


def gallery(space: Space) -> list[list[int]]:
    raise NotImplementedError
