import array_api_strict

from purereg_arrays import ArrayBackend


class StrictBackend(ArrayBackend):
    name = "strict"
    namespace = array_api_strict
