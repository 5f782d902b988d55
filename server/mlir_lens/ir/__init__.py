"""Ops, values, types and their scopes. Positions are relative, so an edit moves few of them."""
