import jax.numpy

from purereg_arrays import ArrayBackend


class JaxBackend(ArrayBackend):
    name = "jax"
    namespace = jax.numpy
