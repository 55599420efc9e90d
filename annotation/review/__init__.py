"""From judgements to approved SHOULD-KNOWs."""
