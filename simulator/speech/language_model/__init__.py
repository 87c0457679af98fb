"""Asks a language model behind an OpenAI-compatible endpoint. Start at `client`."""

from simulator.speech.language_model.client import ask, json_in, object_schema

__all__ = ["ask", "json_in", "object_schema"]
