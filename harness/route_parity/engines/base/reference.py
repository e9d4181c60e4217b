"""The prompt of a worker that renders the template itself."""

import json

from route_parity.core import reading
from route_parity.core.reading import Reading
from route_parity.core.template_input import OWN_TEMPLATE, brings_template, has_media
from route_parity.models.template import Template, TemplateRefusal


def worker_prompt(template: Template, request: str) -> str | Reading:
    """The prompt, or the reading of a request that has none."""
    body = json.loads(request)
    if has_media(body):
        return reading.unsupported("the queued route takes no image, audio or video")
    if brings_template(body):
        return reading.unsupported(OWN_TEMPLATE)
    try:
        return template.prompt(request) or reading.refused("the template renders an empty prompt")
    except TemplateRefusal as refusal:
        return reading.refused(str(refusal))
