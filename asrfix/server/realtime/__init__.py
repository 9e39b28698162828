"""Live calls over a WebSocket, in OpenAI's realtime transcription protocol."""
