"""The work on one chunk of about ten seconds, which depends on no other chunk."""
