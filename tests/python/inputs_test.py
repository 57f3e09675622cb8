"""Arrays as they really come."""

import ml_dtypes
import numpy as np

import ingot
from support import Test, build

MODEL = """m (float[2, 3] x, int8[n] k, int64[n] j, bool b) => (float[2, 3] y, int8[n] k2, int64[n] j2, bool c) {
    y = Identity (x)
    k2 = Identity (k)
    j2 = Identity (j)
    c = Not (b) }"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)
GOOD = {"x": X, "k": np.int8([1, 2]), "j": np.int64([3, 4]), "b": np.array(True)}


class Inputs(Test):
    @classmethod
    def setUpClass(cls):
        cls.model = build(MODEL, dim={"n": (0, 4)})

    def call(self, **changed):
        return self.model.run({**GOOD, **changed})

    def assert_refused(self, *parts, **changed):
        with self.assertRaises(ingot.InputError) as raised:
            self.call(**changed)
        for part in parts:
            self.assertIn(part, str(raised.exception))

    def test_any_layout_gives_the_same(self):
        unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(2, 3)
        strided = np.repeat(X, 2, 1)[:, ::2]
        for x in (np.asfortranarray(X), X.astype(">f4"), strided, unaligned, X.astype(np.float16), X.astype(">i8")):
            self.assert_equal(self.call(x=x)["y"], X)

    def test_python_values(self):
        outputs = self.call(k=[-128, 127.0], j=range(2), b=False)
        self.assert_equal(outputs["k2"], np.int8([-128, 127]))
        self.assert_equal(outputs["j2"], np.int64([0, 1]))
        self.assert_equal(outputs["c"], np.array(True))
        self.assert_equal(self.call(k=[], j=[])["k2"], np.int8([]))

    def test_doubles_are_rounded_with_a_note(self):
        x = np.array([[0.1, np.nan, -np.inf], [3.4028235e38, 1e-60, 2]])
        with self.assertWarnsRegex(ingot.Note, "'x' is float64; rounded it to float32") as noted:
            self.assert_equal(self.call(x=x)["y"], x.astype(np.float32))
        self.assertEqual(noted.filename, __file__)
        with self.assertWarnsRegex(ingot.Note, "'x' is int64"):
            self.call(x=np.full((2, 3), 2**24 + 1))

    def test_values_that_do_not_fit(self):
        self.assert_refused("'x'", "float64", "float32", "1e+39 overflows", x=np.full((2, 3), 1e39))
        self.assert_refused("'k'", "float64", "int8", "1.5 is not a whole number", k=[1, 1.5])
        self.assert_refused("'k'", "int64", "int8", "128 is outside -128..127", k=[128, 0])
        self.assert_refused("'j'", "nan", j=[np.nan, 0])
        self.assert_refused("'j'", "outside", j=[2.0**63, 0])
        self.assert_refused("'j'", "uint64", j=np.uint64([2**63, 0]))
        self.assert_refused("'b'", "bool", "2 is outside 0..1", b=2)

    def test_values_that_are_no_numbers(self):
        self.assert_refused("'x'", "complex64", "float32", x=X.astype(np.complex64))
        self.assert_refused("'x'", "str", x="1")
        self.assert_refused("'x'", "object", x=None)
        self.assert_refused("'x' is a mapping", "run()", x=GOOD)
        self.assert_refused("'x' is no array", x=[[1], [2, 3]])

    def test_wrong_shapes(self):
        self.assert_refused("'x'", "[3, 2]", "[2, 3]", x=X.T)
        self.assert_refused("'x'", "[6]", "[2, 3]", x=X.ravel())
        self.assert_refused("'k'", "[5]", "n in 0..4", k=[0] * 5, j=[0] * 5)
        self.assert_refused("'j'", "[3]", "2 for 'k'", j=[0] * 3)

    def test_arguments_by_position_and_name(self):
        x, k, j, b = GOOD.values()
        self.assert_equal(self.model(x, k, b=b, j=j)[2], j)
        self.assert_refused("'z' is no input; the inputs are 'x', 'k', 'j', 'b'", z=1)
        self.assert_refused("'xs' is no input", "did you mean 'x'?", xs=1)
        self.assertRaisesRegex(ingot.InputError, "no array is given for input 'k'", self.model, x)
        self.assertRaisesRegex(ingot.InputError, "5 arrays", self.model, x, k, j, b, x)
        self.assertRaisesRegex(ingot.InputError, "'x' is given twice", self.model, x, k, j, x=x)

    def test_narrow_types(self):
        model = build("""m (bfloat16[2] x, int4[2] k) => (float[2] y, bfloat16[2] z) {
            y = Cast <to = 1> (k)
            z = Identity (x) }""")
        x = np.array([1.5, -3], ml_dtypes.bfloat16)
        y, z = model(x, np.array([-8, 7], ml_dtypes.int4))
        self.assert_equal(y, np.float32([-8, 7]))
        self.assert_equal(z, x)
        with self.assertWarnsRegex(ingot.Note, "rounded it to bfloat16"):
            self.assert_equal(model(np.float32([1.5001, -3]), [0, 0])[1], x)
        with self.assertRaisesRegex(ingot.InputError, "8 is outside -8..7"):
            model(x, np.int8([8, 0]))
