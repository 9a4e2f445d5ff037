"""Encode, verify and package a ladder."""
