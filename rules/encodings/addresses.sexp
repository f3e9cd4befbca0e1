; Address modes, and the immediate offsets that each takes.

; A flat access finds its segment from the register alone, so no part of the address may be an offset.
(encoding FLAT flat (address) (vgpr (range 0 0 1)))

(for ((BITS MIN MAX) (12 -2048 2047) (13 -4096 4095) (24 -8388608 8388607))
  (encoding GLOBAL global (address) (vgpr (range MIN MAX 1)) :when (offset{BITS}))
  (encoding GLOBAL_SADDR global-scalar-base (address) (sgpr vgpr (range MIN MAX 1)) :when (offset{BITS}))
  ; Several processors mishandle negative scratch offsets.
  (encoding SCRATCH scratch (address) (vgpr (range 0 MAX 1)) :when (offset{BITS}))
  (encoding SCRATCH scratch-scalar-base (address) (sgpr (range 0 MAX 1)) :when (offset{BITS}))
  (encoding SCRATCH_SVS scratch-both (address) (vgpr sgpr (range 0 MAX 1)) :when (offset{BITS} scratch-svs)))

(encoding GLOBAL buffer-global (address) (vgpr (range 0 4095 1)) :when (!flat-memory))
(encoding BUFFER_BASE buffer-scalar-base (address) (sgpr (range 0 4095 1)) :when (!flat-memory))
(encoding SCRATCH buffer-scratch (address) (vgpr (range 0 4095 1)) :when (!flat-scratch))

; Before gfx8 a scalar load counts its offset in dwords.
(encoding SMEM scalar (address) (sgpr (range 0 1020 4)) :when (!gfx8-alu))
(encoding SMEM scalar-literal (address) (sgpr (range 1024 2147483644 4)) :when (smem-literal))
(encoding SMEM_REGISTER scalar-register (address) (sgpr sgpr) :when (!gfx9-alu))
(for ((MAX SIZE) (1048575 !offset24) (8388607 offset24))
  (encoding SMEM scalar (address) (sgpr (range 0 MAX 1)) :when (gfx8-alu SIZE))
  (encoding SMEM_SGPR scalar-indexed (address) (sgpr sgpr (range 0 MAX 1)) :when (gfx9-alu SIZE)))

(for ((I BOUNDS) (DS !ds-bounds-bug) (DS_GFX6 ds-bounds-bug))
  (encoding I local (address) (vgpr (range 0 1023 1)) :when (BOUNDS))
  ; To merge two accesses that are this far from their register, llc adds a new base for the pair.
  (encoding I local (address) (vgpr (range 1024 65535 1)) :far :when (BOUNDS))
  (encoding I local-pair32 (address) (vgpr (range 0 1016 4)) :when (BOUNDS))
  (encoding I local-pair64 (address) (vgpr (range 0 2032 8)) :when (BOUNDS)))
