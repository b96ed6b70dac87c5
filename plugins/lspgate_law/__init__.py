"""The law: gate, conformance, receipts, rules, repairs and exports."""
