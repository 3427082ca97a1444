// -----// IR Dump After CSEPass: cse //----- //
func.func public @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.addf %arg0, %arg1 : f32
  %1 = call @square(%0) : (f32) -> f32
  %2 = arith.mulf %0, %0 : f32
  %3 = arith.subf %1, %2 : f32
  return %3 : f32
}

