"""The network: the Hugging Face Hub, and ParaCrawl's servers."""
