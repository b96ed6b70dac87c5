"""The law: the gate, conformance and receipts."""
