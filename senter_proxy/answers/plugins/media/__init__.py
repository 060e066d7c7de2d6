"""Images, video, music and speech.

It calls the services that the policy names, or a local Piper voice.
"""
