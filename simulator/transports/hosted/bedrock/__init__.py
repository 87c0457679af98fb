"""Amazon Nova Sonic, on Bedrock's bidirectional stream.

Amazon's SDK for that stream needs Python 3.12, so it is put together here from h2 and botocore.
"""
