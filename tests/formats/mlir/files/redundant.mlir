module @demo {
  func.func public @main(%x: f32, %y: f32) -> f32 {
    %0 = arith.addf %x, %y : f32
    %1 = arith.addf %x, %y : f32
    %2 = func.call @square(%0) : (f32) -> f32
    %3 = arith.mulf %1, %1 : f32
    %4 = arith.subf %2, %3 : f32
    return %4 : f32
  }
  func.func private @square(%v: f32) -> f32 {
    %one = arith.constant 1.0 : f32
    %0 = arith.mulf %v, %one : f32
    %1 = arith.mulf %0, %v : f32
    return %1 : f32
  }
}
