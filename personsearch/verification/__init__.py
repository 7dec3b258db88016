"""Is this clip that person? Face and voice each give an opinion, and a linear classifier decides (Albiol et al.).

Clips come as two lists by clip id: the (n, 40, 30) templates of each clip's frames, and the (t, 13) MFCCs of its
speech. An empty array is a missing modality, and so is an opinion of NaN. Higher opinions mean "more like the person".
"""

from personsearch.verification.deciding import Verdicts, decide, verify
from personsearch.verification.experts import Experts, Person
from personsearch.verification.post_classifier import MODALITIES, Boundary, PostClassifier

__all__ = ["MODALITIES", "Boundary", "Experts", "Person", "PostClassifier", "Verdicts", "decide", "verify"]
