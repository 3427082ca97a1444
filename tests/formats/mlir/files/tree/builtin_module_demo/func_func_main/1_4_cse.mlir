// -----// IR Dump After CSEPass: cse //----- //
func.func public @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.addf %arg0, %arg1 : f32
  %1 = arith.mulf %0, %0 : f32
  %2 = arith.subf %1, %1 : f32
  return %2 : f32
}

