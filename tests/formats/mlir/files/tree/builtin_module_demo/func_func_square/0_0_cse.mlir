// -----// IR Dump After CSEPass: cse //----- //
func.func private @square(%arg0: f32) -> f32 {
  %cst = arith.constant 1.000000e+00 : f32
  %0 = arith.mulf %arg0, %cst : f32
  %1 = arith.mulf %0, %arg0 : f32
  return %1 : f32
}

