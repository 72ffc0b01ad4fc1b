#include "core/kernels/elementwise/random.h"

#include <gtest/gtest.h>

#include <array>

namespace lazuli::kernels {
namespace {

using PhiloxBlock = std::array<uint32_t, 4>;

// The block comes out the same in whichever lane it is made.
void expectKnownAnswer(const PhiloxBlock& counter, uint64_t key, const PhiloxBlock& answer) {
  for (uint32_t lane = 0; lane < kPhiloxWords / 4; ++lane) {
    alignas(16) std::array<PhiloxBlock, kPhiloxWords / 4> blocks{};
    const Draw draw{key, uint64_t{counter[3]} << 32 | counter[2]};
    philox(blocks.data(), kPhiloxWords, draw, counter[0] - lane, counter[1]);
    EXPECT_EQ(blocks[lane], answer);
  }
}

TEST(Philox, GivesTheKnownAnswersOfRandom123) {
  expectKnownAnswer({0, 0, 0, 0}, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  expectKnownAnswer({~0U, ~0U, ~0U, ~0U}, ~uint64_t{0},
                    {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  expectKnownAnswer({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822,
                    {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

}  // namespace
}  // namespace lazuli::kernels
