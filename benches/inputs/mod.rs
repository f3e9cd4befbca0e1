//! Inputs for the benchmarks.

use std::fmt::Write;

/// Legal generic MIR for `rounds` rounds of a hash, in one block of seven instructions a round.
pub fn hash(rounds: u32) -> String {
    let mut text = "---\nname: hash\nlegalized: true\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    \
                    liveins: $vgpr0, $vgpr1, $sgpr4\n    %a0:_(s32) = COPY $vgpr0\n    \
                    %b0:_(s32) = COPY $vgpr1\n    %key:_(s32) = COPY $sgpr4\n"
        .to_owned();
    for (last, this) in (0..rounds).zip(1_u32..) {
        let (constant, turn) = (this.wrapping_mul(0x9e37_79b9) as i32, this % 31 + 1);
        let round = write!(
            text,
            "    %k{this}:_(s32) = G_CONSTANT i32 {constant}
    %n{this}:_(s32) = G_CONSTANT i32 {turn}
    %s{this}:_(s32) = G_ADD %a{last}, %b{last}
    %t{this}:_(s32) = G_ADD %key, %k{this}
    %a{this}:_(s32) = G_ADD %s{this}, %t{this}
    %r{this}:_(s32) = G_FSHR %b{last}, %b{last}, %n{this}
    %b{this}:_(s32) = G_XOR %r{this}, %a{this}
"
        );
        round.unwrap();
    }
    text + &format!("    $vgpr0 = COPY %b{rounds}\n    SI_RETURN implicit $vgpr0\n")
}
