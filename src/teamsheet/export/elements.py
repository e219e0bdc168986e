"""XML elements whose children are plain values."""

from xml.etree.ElementTree import Element, SubElement


def add(parent: Element, tag: str, **children: object) -> Element:
    element = SubElement(parent, tag)
    for name, text in children.items():
        SubElement(element, name).text = str(text)
    return element
